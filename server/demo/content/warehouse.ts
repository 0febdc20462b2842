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

export const warehouseProject: SampleProject = {
  directory: 'code/订单数仓',
  sessions: [
    createScript(
      '日报金额和财务对不上',
      0.3,
      [
        createTurn(
          '昨天的销售日报比财务系统少了三万多，帮我查一下原因。',
          createReasoningStep(
            '差额只出现在单日，先怀疑时区和日期边界。',
            createReadCall(
              'models/daily_sales.sql',
              'SELECT date(paid_at) AS day, sum(amount)\nFROM orders GROUP BY 1',
            ),
          ),
          createSubagentCall('按小时核对订单', '差额全部来自零点到八点的订单。'),
          joinParagraphs(
            '原因是**时区**：`paid_at` 存的是 UTC，而财务按北京时间结账。',
            '| 口径 | 订单数 | 金额 |\n|---|--:|--:|\n| UTC | 8,412 | 1,204,330 |\n| 北京时间 | 8,655 | 1,236,918 |',
            formatCodeBlock(
              'sql',
              "SELECT date(paid_at AT TIME ZONE 'Asia/Shanghai') AS day, sum(amount)",
              'FROM orders',
              'GROUP BY 1;',
            ),
          ),
        ),
        createTurn(
          '改掉，然后重跑最近九十天。',
          createEditCall('models/daily_sales.sql', 'date(paid_at)', "date(paid_at AT TIME ZONE 'Asia/Shanghai')"),
          createFailedCall(
            createBashCall('dbt run -s daily_sales', 'Database Error: permission denied for schema reports'),
          ),
          '模型已经改好，但当前账号没有 `reports` 的写权限。还差两步：\n\n1. 用部署账号重跑。\n2. 通知看板的使用者，历史数字会变。',
        ),
      ],
      {
        subagents: [
          createScript(
            '按小时核对订单',
            0.298,
            [createTurn('把两边的订单按小时汇总后比较。', '差额全部来自零点到八点的订单。')],
            {
              kilobytes: 210,
            },
          ),
        ],
      },
    ),
    createScript(
      '给用户宽表加增量更新',
      9,
      [
        createTurn(
          '用户宽表每天全量重建，要跑五十分钟。',
          '改成按 `updated_at` 增量合并，并回看三天以接住迟到的数据。',
        ),
        createTurn('删除的用户怎么办？', '增量看不到物理删除，所以每周日仍然全量重建一次。'),
      ],
      { kilobytes: 1500 },
    ),
    createScript(
      '消费延迟告警',
      23,
      [
        createTurn(
          '订单主题的消费延迟一直在涨。',
          createBashCall('make lag', 'partition 3  lag 1820441\nothers       lag < 200'),
          '只有 3 号分区积压：分区键是店铺，而一家大店占了四成流量。建议改用订单号。',
        ),
      ],
      { kilobytes: 95, truncated: true },
    ),
    createScript('手机号脱敏方案', 47, [
      createTurn(
        '分析库里不能再出现明文手机号。',
        '- 入库时做带密钥的哈希，仍可用于关联\n- 展示时只留后四位\n- 明文只留在业务库',
      ),
    ]),
    createScript(
      '留存率的口径',
      88,
      [createTurn('七日留存是第七天，还是七天之内？', '现有看板算的是**第七天当天**。我把定义写进了模型的说明里。')],
      { archived: true },
    ),
    createScript(
      '合并小文件',
      150,
      [createTurn('明细表有四十万个小文件，查询很慢。', '按天合并到每个 256 MB 左右之后，扫描从 94 秒降到 11 秒。')],
      { archived: true, kilobytes: 620 },
    ),
    createScript(
      'Document the staging models',
      205,
      [
        createTurn(
          'Add a description to every staging model.',
          'All 28 have one now. Three columns are never read, and I marked them as such.',
        ),
      ],
      { archived: true },
    ),
    createScript('核对退款明细', 132, [createTurn('找出没有对应订单的退款记录。', '共 17 条，都来自测试店铺。')], {
      orphan: true,
      kilobytes: 45,
    }),
  ],
}
