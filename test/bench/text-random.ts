/** A seeded pseudorandom number generator, so that generated homes are reproducible. */
export class Random {
  #state: number

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) || 1
  }

  /** Returns a float in [0, 1), using xorshift32. */
  nextFloat() {
    let x = this.#state
    x ^= x << 13
    x ^= x >>> 17
    x ^= x << 5
    this.#state = x
    return (x >>> 0) / 2 ** 32
  }

  /** Returns an integer in [0, `limit`). */
  nextInt(limit: number) {
    return Math.floor(this.nextFloat() * limit)
  }

  /** Returns an integer in [`min`, `max`], skewed toward `min` as real lengths and sizes are. */
  nextLogUniform(min: number, max: number) {
    return Math.round(min * (max / min) ** this.nextFloat())
  }

  nextBoolean(probability: number) {
    return this.nextFloat() < probability
  }

  pickItem<T>(items: ArrayLike<T>): T {
    return items[this.nextInt(items.length)]
  }

  nextUuid() {
    const generateHex = (digitCount: number) =>
      this.nextInt(16 ** digitCount)
        .toString(16)
        .padStart(digitCount, '0')
    return `${generateHex(8)}-${generateHex(4)}-4${generateHex(3)}-a${generateHex(3)}-${generateHex(6)}${generateHex(6)}`
  }
}
