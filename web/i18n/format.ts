import { createSignal } from 'solid-js'
import { DAY_MS, MINUTE_MS } from '../../server/model/time.ts'
import { status } from '../api/server-events.ts'
import { defineTexts, getLocale } from './language.ts'

const t = defineTexts({ justNow: ['just now', '刚刚'] })

const [now, setNow] = createSignal(Date.now())
setInterval(() => setNow(Date.now()), MINUTE_MS / 2)

/** Constructing an `Intl` formatter costs far more than calling one. */
function memoizeByLocale<T>(createFormatter: (locale: string) => T): () => T {
  const formatters = new Map<string, T>()
  return () =>
    formatters.get(getLocale()) ?? (formatters.set(getLocale(), createFormatter(getLocale())).get(getLocale()) as T)
}

const getRelativeTimeFormat = memoizeByLocale((tag) => new Intl.RelativeTimeFormat(tag, { numeric: 'auto' }))
const getDateTimeFormat = memoizeByLocale(
  (tag) => new Intl.DateTimeFormat(tag, { dateStyle: 'medium', timeStyle: 'short' }),
)
const getNumberFormat = memoizeByLocale((tag) => new Intl.NumberFormat(tag))
// Drops the region: en-GB abbreviates 15 million to “15m”, which reads as minutes.
const getCompactNumberFormat = memoizeByLocale((tag) => new Intl.NumberFormat(tag.slice(0, 2), { notation: 'compact' }))

export const formatNumber = (count: number) => getNumberFormat().format(count)
export const formatCompact = (count: number) =>
  count < 10_000 ? formatNumber(count) : getCompactNumberFormat().format(count)

/** `time` comes from a log, so it may be outside the range of `Date`. */
export const formatTime = (time: number | null) =>
  time === null || Number.isNaN(new Date(time).getTime()) ? '—' : getDateTimeFormat().format(time)

const TIME_UNITS: [below: number, size: number, Intl.RelativeTimeFormatUnit][] = [
  [60 * MINUTE_MS, MINUTE_MS, 'minute'],
  [DAY_MS, 60 * MINUTE_MS, 'hour'],
  [100 * DAY_MS, DAY_MS, 'day'],
  [730 * DAY_MS, 30.44 * DAY_MS, 'month'],
]

export function formatAge(time: number | null): string {
  if (time === null) return '—'
  const offsetMs = time - Math.max(now(), Date.now())
  if (Math.abs(offsetMs) < MINUTE_MS) return t.justNow
  const [, unitMs, unit] = TIME_UNITS.find(([limitMs]) => Math.abs(offsetMs) < limitMs) ?? [0, 365.25 * DAY_MS, 'year']
  return getRelativeTimeFormat().format(Math.trunc(offsetMs / unitMs), unit)
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB']
  const exponent = Math.max(
    0,
    units.findIndex((_, index) => bytes < 999.5 * 1000 ** index),
  )
  const value = bytes / 1000 ** exponent
  return `${value.toFixed(exponent && value < 9.95 ? 1 : 0)} ${units[exponent]}`
}

export function shortenPath(path: string): string {
  const home = status()?.demo ? status()?.home.replace(/.\.dsh$/, '') : status()?.userHome
  return home && home.length > 1 && path.startsWith(home) && /^($|[/\\])/.test(path.slice(home.length))
    ? `~${path.slice(home.length)}`
    : path
}
