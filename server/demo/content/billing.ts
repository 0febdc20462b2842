import {
  createBashCall,
  createEditCall,
  createFailedCall,
  createReadCall,
  createReasoningStep,
  createScript,
  createSubagentCall,
  createTurn,
  formatCodeBlock,
  joinParagraphs,
  type SampleProject,
} from './script.ts'

const refundsScript = createScript(
  'Stop duplicate refunds',
  0.05,
  [
    {
      ...createTurn(
        'Two refunds went out for one order last night. Find out how, and make it impossible.',
        createReasoningStep(
          'Two refunds for one order means a retry or a race. Start from the one place that creates them.',
          createBashCall(
            'rg -n "createRefund" src',
            'src/refunds/create.ts:14\nsrc/routes/refunds.ts:31\nsrc/jobs/disputes.ts:58',
          ),
          createReadCall(
            'src/refunds/create.ts',
            'export async function createRefund(order: Order) {\n  if (await refunds.exists(order.id)) return\n  await gateway.refund(order.chargeId)\n  await refunds.insert(order.id)\n}',
          ),
        ),
        joinParagraphs(
          'It is a **race**. `createRefund` checks, calls the gateway, and only then writes its row, so two callers can both pass the check.',
          '| Time | Support console | Dispute job |\n|---|---|---|\n| 02:14:07.120 | finds no refund | |\n| 02:14:07.310 | calls the gateway | finds no refund |\n| 02:14:07.940 | writes its row | calls the gateway |',
          'I would close it from both ends:',
          '1. Insert the row first, under a unique index.\n2. Send the row id to the gateway as the idempotency key.\n3. Let a sweeper finish rows that stay `pending`.',
        ),
      ),
      context: 'Project notes: migrations must be safe to run while the API is serving. Use pnpm.',
    },
    createTurn(
      'Do all three. Check the other gateway calls for the same pattern too.',
      createSubagentCall('Audit the gateway calls', 'Capture is safe. Payouts check before they write, like refunds.'),
      createEditCall(
        'src/refunds/create.ts',
        'if (await refunds.exists(order.id)) return',
        'const row = await refunds.claim(order.id)',
      ),
      createFailedCall(
        createBashCall(
          'pnpm db:migrate',
          'ERROR: could not create unique index "refunds_order_id"\nDETAIL: Key (order_id)=(88412) is duplicated.',
        ),
      ),
      createReasoningStep(
        'The duplicate itself blocks the index. It is a financial record, so it has to stay: exclude it instead.',
        createEditCall('migrations/0057_unique_refund.sql', '(order_id);', '(order_id) WHERE duplicate_of IS NULL;'),
        createBashCall('pnpm db:migrate && pnpm test refunds', 'Applied 0057_unique_refund\nTests  41 passed (41)'),
      ),
      joinParagraphs(
        'Done. The second caller now loses at the database:',
        formatCodeBlock(
          'ts',
          'const row = await refunds.claim(order.id)',
          'if (!row) return',
          'await gateway.refund(order.chargeId, { idempotencyKey: row.id })',
          'await refunds.settle(row.id)',
        ),
        "Last night's extra refund is kept and marked `duplicate_of`. Payouts have the same race; I have not changed them.",
      ),
    ),
  ],
  {
    kilobytes: 380,
    subagents: [
      createScript(
        'Audit the gateway calls',
        0.048,
        [
          createTurn(
            'List every gateway call that checks for a row before it writes one.',
            createBashCall(
              'rg -l "gateway\\." src',
              'src/charges/capture.ts\nsrc/payouts/send.ts\nsrc/refunds/create.ts',
            ),
            createSubagentCall('Trace the payout path', 'The scheduler and the admin route can overlap.'),
            'Capture is safe. Payouts check before they write, like refunds.',
          ),
        ],
        {
          subagents: [
            createScript('Trace the payout path', 0.047, [
              createTurn('Who can call sendPayout at the same time?', 'The scheduler and the admin route can overlap.'),
            ]),
          ],
        },
      ),
    ],
    forks: [
      createScript('Stop duplicate refunds with a lock', 0.045, [
        createTurn(
          'What if we took an advisory lock instead?',
          'It stops the race, but not a crash between the gateway call and the insert. You would still need the idempotency key.',
        ),
      ]),
    ],
  },
)

export const billingProject: SampleProject = {
  directory: 'code/billing-api',
  sessions: [
    refundsScript,
    createScript(
      'Release checklist',
      6,
      [
        createTurn(
          'Write down what we do for a release, in order.',
          '- Freeze `main` and tag it\n- Run the migrations on a copy of production\n- Deploy to one region and watch the error rate for ten minutes\n- Deploy everywhere else',
        ),
      ],
      { pinned: true },
    ),
    createScript('Tax is wrong on prorated upgrades', 3, [
      createTurn(
        'Upgrading mid-month charges tax on the full price, not the prorated one.',
        createReadCall(
          'src/invoices/lines.ts',
          'const tax = rate * plan.price\nconst net = prorate(plan.price, period)',
        ),
        createEditCall('src/invoices/lines.ts', 'rate * plan.price', 'rate * net'),
        'Tax was worked out one line too early. It now uses the prorated amount.',
      ),
      createTurn(
        'How many invoices were affected?',
        createBashCall('psql -f scripts/overtaxed.sql', ' count |  total\n   214 | 1893.40'),
        '214 invoices, overcharged by 1,893.40 in all.',
      ),
    ]),
    createScript(
      'Find the slow checkout requests',
      34,
      [
        createTurn(
          'The p99 of checkout doubled on Tuesday. The access logs are in logs/.',
          'The slow requests all wait on the coupon lookup, which lost its index in migration 0049.',
        ),
        {
          ...createTurn(
            'Put the index back and confirm it.',
            createBashCall(
              'psql -f scripts/explain-coupon.sql',
              'Index Scan using coupons_code\nExecution Time: 0.21 ms',
            ),
            'The lookup is down from 840 ms to 0.2 ms.',
          ),
          summaryBefore:
            'Checkout slowed down because migration 0049 dropped the index on coupons.code. Nothing has been changed yet.',
        },
      ],
      { kilobytes: 3200 },
    ),
    createScript(
      'Paginate the invoices endpoint',
      19,
      [
        createTurn(
          'GET /invoices times out for large accounts.',
          joinParagraphs(
            'Offsets get slower with every page. Use a cursor:',
            formatCodeBlock(
              'sql',
              'SELECT * FROM invoices',
              'WHERE account_id = $1 AND id < $2',
              'ORDER BY id DESC LIMIT 100;',
            ),
          ),
        ),
      ],
      { kilobytes: 60 },
    ),
    createScript(
      'Currencies without decimals',
      71,
      [
        createTurn(
          'Yen amounts show up a hundred times too small.',
          'The formatter divides by 100 for every currency. Take the exponent from `Intl.NumberFormat` instead.',
        ),
      ],
      { archived: true },
    ),
    createScript(
      'Dunning emails go out twice',
      118,
      [
        createTurn(
          'Customers get the payment reminder twice.',
          'Both workers run the same cron entry. I moved it to the queue, which hands each job out once.',
        ),
      ],
      { archived: true, kilobytes: 900 },
    ),
    createScript(
      'Move to ES modules',
      240,
      [
        createTurn(
          'Convert the service to ES modules.',
          createBashCall('pnpm tsc', 'Found 0 errors.'),
          'All 132 files are converted, and the two uses of `__dirname` are gone.',
        ),
      ],
      { archived: true, kilobytes: 140 },
    ),
    { ageDays: 52, turns: [] },
  ],
}
