/** HTTP requests that are rejected before they reach an operation. */
import { defineMessages } from '../template.ts'

export const REQUEST_MESSAGES = defineMessages({
  'remote-address': { en: 'Only this machine may connect.', zh: '只允许本机连接。', publicCode: 'forbidden' },
  'foreign-host': { en: 'Use the address 127.0.0.1.', zh: '请使用地址 127.0.0.1。', publicCode: 'forbidden' },
  'foreign-origin': {
    en: 'Only this server’s own page may call it.',
    zh: '只有本服务自己的页面可以调用它。',
    publicCode: 'forbidden',
  },
  'invalid-token': {
    en: 'Send the token from the link that dsh-attic printed, as "Authorization: Bearer".',
    zh: '请以“Authorization: Bearer”发送 dsh-attic 输出的链接中的令牌。',
    publicCode: 'unauthorized',
  },
  'route-not-found': { en: 'There is no {method} {path}.', zh: '没有 {method} {path}。', publicCode: 'not-found' },
  'too-large': {
    en: 'A request can be at most {limit} MiB.',
    zh: '请求不能超过 {limit} MiB。',
    publicCode: 'too-large',
  },
  'invalid-json': { en: 'The request is not valid JSON.', zh: '请求不是有效的 JSON。', publicCode: 'bad-request' },
  'invalid-field': { en: '{cause}', zh: '请求无效：{cause}', publicCode: 'bad-request' },
  'upload-aborted': { en: 'The upload was broken off.', zh: '上传中断了。', publicCode: 'bad-request' },
})
