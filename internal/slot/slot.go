// Package slot maps keys to a cluster's hash slots, as every cluster client does.
package slot

import "bytes"

// Count is how many slots there are, and Bits how many bits number them.
const (
	Bits  = 14
	Count = 1 << Bits
)

// Of returns a key's slot. If the key has something between its first { and the next },
// only that counts.
func Of(key []byte) int {
	if open := bytes.IndexByte(key, '{'); open >= 0 {
		if size := bytes.IndexByte(key[open+1:], '}'); size > 0 {
			key = key[open+1 : open+1+size]
		}
	}
	return int(crc16(key) % Count)
}

// crc16 is CRC-16/XMODEM.
func crc16(text []byte) (crc uint16) {
	for _, b := range text {
		x := crc>>8 ^ uint16(b)
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return crc
}
