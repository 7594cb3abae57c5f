package template

import (
	"math/big"
	"net/netip"
)

func cidr(line int, block, countText, bitsText string) (*node, error) {
	prefix, err := netip.ParsePrefix(block)
	if err != nil {
		return nil, fault(line, "Fn::Cidr: %q is not an address block", block)
	}
	count, countErr := wholeNumber(countText)
	bits, bitsErr := wholeNumber(bitsText)
	width := prefix.Addr().BitLen()
	spare := width - prefix.Bits() - bits
	if countErr != nil || bitsErr != nil || count < 1 || count > 256 || bits < 0 || spare < 0 || count > 1<<min(spare, 8) {
		return nil, fault(line, "Fn::Cidr cannot cut %s blocks with %s host bits out of %s", countText, bitsText, block)
	}
	start := new(big.Int).SetBytes(prefix.Masked().Addr().AsSlice())
	step := new(big.Int).Lsh(big.NewInt(1), uint(bits))
	blocks := make([]string, count)
	for i := range blocks {
		address, _ := netip.AddrFromSlice(start.FillBytes(make([]byte, width/8)))
		blocks[i] = netip.PrefixFrom(address, width-bits).String()
		start.Add(start, step)
	}
	return listNode(line, blocks), nil
}
