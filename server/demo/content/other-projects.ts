import {
  createBashCall,
  createEditCall,
  createReadCall,
  createReasoningStep,
  createScript,
  createSubagentCall,
  createTurn,
  createUnansweredCall,
  formatCodeBlock,
  joinParagraphs,
  type SampleProject,
} from './script.ts'

const storefrontProject: SampleProject = {
  directory: 'code/storefront',
  sessions: [
    createScript('The last bar overflows the chart', 1.2, [
      {
        ...createTurn(
          'The last bar runs out of the top of the sales chart. Screenshot attached.',
          createReasoningStep(
            'Only the newest value overflows, so the scale is probably computed without it.',
            createReadCall('src/SalesChart.tsx', 'const top = Math.max(...values.slice(0, -1))'),
          ),
          createEditCall('src/SalesChart.tsx', 'values.slice(0, -1)', 'values'),
          joinParagraphs(
            'The scale left out the current month:',
            formatCodeBlock(
              'diff',
              '-const top = Math.max(...values.slice(0, -1))',
              '+const top = Math.max(...values)',
            ),
          ),
        ),
        screenshot: true,
      },
      createTurn(
        'Thanks. Add a test for it.',
        createBashCall('pnpm test SalesChart', 'Tests  6 passed (6)'),
        'Added one in which the last value is the largest.',
      ),
    ]),
    createScript(
      'Shrink the first page load',
      12,
      [
        createTurn(
          'The home page ships 1.4 MB of JavaScript. What can go?',
          createSubagentCall('Measure each dependency', 'Dates 290 kB, icons 410 kB, editor 380 kB.'),
          '| Dependency | Size | Fix |\n|---|--:|---|\n| Icons | 410 kB | import one by one |\n| Editor | 380 kB | load on demand |\n| Dates | 290 kB | use `Intl` |',
        ),
      ],
      {
        subagents: [
          createScript('Measure each dependency', 11.998, [
            createTurn('Report the bundled size of each dependency.', 'Dates 290 kB, icons 410 kB, editor 380 kB.'),
          ]),
        ],
      },
    ),
    createScript('Keyboard focus in the cart drawer', 28, [
      {
        ...createTurn(
          'Tab escapes the cart drawer while it is open.',
          'I made it a `<dialog>` opened with `showModal()`, which keeps focus inside and returns it on close.',
        ),
        eventAfter: { type: 'dsh-bookmarks/added', data: { turn: 1, label: 'Focus trap' } },
      },
      createTurn('Does Escape close it too?', 'Yes. The browser does that for every modal dialog.'),
    ]),
    createScript(
      '商品页的中文排版',
      63,
      [
        createTurn(
          '商品标题在手机上断行很难看。',
          joinParagraphs('给标题加上这两行：', formatCodeBlock('css', 'line-break: strict;', 'text-wrap: balance;')),
        ),
      ],
      { archived: true },
    ),
    createScript(
      'Dark mode',
      176,
      [
        createTurn(
          'Add a dark theme that follows the system.',
          'Colours now come from 14 tokens, each with a `light-dark()` pair.',
        ),
      ],
      { archived: true, kilobytes: 30 },
    ),
    createScript(
      'Checkout test fails on Mondays',
      7,
      [
        createTurn(
          'Why does the delivery date test only fail on Mondays?',
          'It expects "yesterday" to be a working day. The clock is now frozen on a Wednesday, with a second case for Monday.',
        ),
      ],
      { kilobytes: 18 },
    ),
    createScript(
      'Resize product images',
      225,
      [
        createTurn(
          'Product photos are served at full size.',
          'They now come in three widths through `srcset`, which saves 82% on a phone.',
        ),
      ],
      { archived: true },
    ),
    { ageDays: 4, turns: [] },
  ],
}

const infraProject: SampleProject = {
  directory: 'code/infra',
  renamedTo: 'code/platform',
  sessions: [
    createScript('Rename the folder to ~/code/platform', 1.6, [
      createTurn(
        'This repository is called platform now. Rename its folder to match.',
        createBashCall('mv ~/code/infra ~/code/platform', ''),
        'It is now `~/code/platform`. DSH still knows the project by its old path, so it needs a relink.',
      ),
    ]),
    createScript(
      'Why did the disk fill up?',
      2,
      [
        createTurn(
          'The build runner is out of disk again.',
          createBashCall('du -sh /var/lib/* | sort -h | tail -2', '2.1G\t/var/lib/apt\n171G\t/var/lib/docker'),
          'Old image layers take 171 GB. I added a nightly prune that keeps the last week.',
        ),
      ],
      { kilobytes: 12 },
    ),
    createScript(
      'Rehearse a database restore',
      41,
      [
        createTurn(
          'We have never restored a backup. Try it on staging.',
          'It works, in 38 minutes. Two things were missing from the runbook:\n\n1. Roles are not in the dump.\n2. The extensions must be installed first.',
        ),
      ],
      { kilobytes: 2100 },
    ),
    createScript(
      'Renew certificates automatically',
      97,
      [
        createTurn(
          'The wildcard certificate expired over the weekend.',
          'It now renews 30 days ahead through a DNS challenge, with an alert at 14.',
        ),
      ],
      { archived: true },
    ),
    createScript(
      'Cut the cloud bill',
      290,
      [
        createTurn(
          'Where does the money go?',
          createSubagentCall('List idle resources', 'Eleven unattached volumes and two idle load balancers.'),
          'A third is traffic between zones. Idle resources are another 8%.',
        ),
      ],
      {
        archived: true,
        subagents: [
          createScript(
            'List idle resources',
            289.998,
            [
              createTurn(
                'Find resources with no traffic for a month.',
                'Eleven unattached volumes and two idle load balancers.',
              ),
            ],
            { kilobytes: 260 },
          ),
        ],
      },
    ),
    createScript(
      'Set up the first pipeline',
      362,
      [
        createTurn(
          'Run lint and tests on every push.',
          'The pipeline runs both in parallel and takes about three minutes.',
        ),
      ],
      { archived: true },
    ),
  ],
}

const handbookProject: SampleProject = {
  directory: 'code/handbook',
  sessions: [
    createScript('Rewrite the quick start', 15, [
      createTurn(
        'New users get lost in the quick start.',
        'It explained accounts, keys and regions before the first request. It now opens with a request that works.',
      ),
      createTurn('Shorter.', 'It is down to three commands and 120 words.'),
      createTurn('Build the site, so that I can read it.', createUnansweredCall(createBashCall('make site', ''))),
    ]),
    createScript('Changelog for 3.2', 0.8, [
      {
        ...createTurn(
          'Draft the changelog from the merged branches.',
          '### Added\n\n- Cursors on every list\n\n### Fixed\n\n- Tax on prorated upgrades\n- Amounts in yen',
        ),
        eventAfter: { type: 'plan/mode', data: { active: false, changedBy: 'dsh-auto-plan' } },
      },
    ]),
    createScript(
      'Nightly spelling check',
      4,
      [createTurn('Check the spelling of the pages that changed today.', 'I read 6 pages and fixed 2 typos.')],
      { unregistered: true },
    ),
    createScript('翻译接口文档', 56, [
      {
        ...createTurn(
          '把鉴权这一章翻译成中文，术语保持一致。',
          '已完成。token 统一译为“令牌”，scope 统一译为“权限范围”。',
        ),
        eventAfter: { type: 'dsh-cost-meter/sample', data: { turn: 1, cents: 3 }, ignorable: true },
      },
    ]),
    createScript(
      'Check for dead links',
      110,
      [
        createTurn(
          'Find the dead links.',
          createBashCall('make links', '1,204 checked, 9 broken'),
          'Nine were broken. Seven had moved, and I removed the other two.',
        ),
      ],
      { archived: true, kilobytes: 75 },
    ),
    createScript(
      'Pick a search engine for the docs',
      320,
      [
        createTurn(
          'We need search without running a server.',
          'Build a static index with the site. For 300 pages a query loads under 100 kB.',
        ),
      ],
      { archived: true },
    ),
  ],
}

const downloadsProject: SampleProject = {
  directory: 'Downloads',
  unregistered: true,
  sessions: [
    createScript('Rename photos by date', 37, [
      createTurn(
        'Rename these photos by the date they were taken.',
        formatCodeBlock('sh', "exiftool '-FileName<DateTimeOriginal' -d '%Y-%m-%d %H%M%S%%-c.%%e' ."),
      ),
    ]),
    createScript(
      '把表格转成 JSON',
      190,
      [createTurn('把 prices.csv 转成 JSON，数字不要带引号。', '已写入 `prices.json`，共 342 行。')],
      { archived: true },
    ),
  ],
}

export const otherProjects = [storefrontProject, infraProject, handbookProject, downloadsProject]
