package cloud

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// This tests the parser alone, so that no socket is opened if the guard breaks.
func TestOnlyLoopbackAddressesAreAccepted(t *testing.T) {
	for address, accepted := range map[string]bool{
		"127.0.0.1:0": true, "localhost:4566": true, "[::1]:4566": true,
		"": false, ":4566": false, "0.0.0.0:4566": false, "[::]:4566": false, "127.0.0.1": false, "name.invalid:4566": false,
	} {
		_, err := loopback(address)
		assert.Equal(t, accepted, err == nil, address)
	}
}
