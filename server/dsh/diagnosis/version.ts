/**
 * Part of each cached verdict's key. Raise it when a verdict or a cause can change for the same log. It has its own
 * module because the main thread reads it, and must not load DSH's libraries.
 */
export const DIAGNOSIS_VERSION = 2
