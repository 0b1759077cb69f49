// Package bench measures the whole program, with an agent that costs nothing.
// It holds only benchmarks. Each reports a ratio or an amount taken in one run.
package bench
