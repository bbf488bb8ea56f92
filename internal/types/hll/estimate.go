package hll

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	indexBits = 14
	// RegisterCount is the number of registers in every HyperLogLog.
	RegisterCount = 1 << indexBits
	maxRank       = 64 - indexBits + 1
)

// locate returns an element's register and rank.
func locate(element []byte) (index int, rank uint8) {
	h := hash(element)
	return int(h % RegisterCount), uint8(bits.TrailingZeros64(h>>indexBits|1<<(maxRank-1))) + 1
}

// hash is Austin Appleby's MurmurHash64A, with the seed that the format fixes.
func hash(b []byte) uint64 {
	const seed, m, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(b))*m
	for ; len(b) >= 8; b = b[8:] {
		k := binary.LittleEndian.Uint64(b) * m
		h = (h ^ (k^k>>shift)*m) * m
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint64(c) << (8 * i & 63)
		}
		h *= m
	}
	h = (h ^ h>>shift) * m
	return h ^ h>>shift
}

// histogram is the number of registers with each rank.
type histogram [1 << registerBits]int

// estimate is the improved raw estimator of Otmar Ertl's "New cardinality
// estimation algorithms for HyperLogLog sketches". Here and below, float64()
// around a product forbids a fused multiply-add, so every machine agrees.
func (ranks *histogram) estimate() int64 {
	const m, alpha float64 = RegisterCount, 0.5 / math.Ln2
	z := float64(m * tau((m-float64(ranks[maxRank]))/m))
	rank := maxRank - 1
	for z == 0 && rank > 0 && ranks[rank] == 0 { // each step below waits for the one before
		rank--
	}
	for ; rank > 0; rank-- {
		z = float64((z + float64(ranks[rank])) * 0.5)
	}
	z += float64(m * sigma(float64(ranks[0])/m))
	count := math.Round(alpha * m * m / z)
	if count >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(count)
}

// sigma corrects for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, last := 1.0, -1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the share 1-x of registers that can rise no further.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, last := 0.5, -1.0; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}
