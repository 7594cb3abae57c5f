package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACrashingReplacementIsRolledBackUnderANestedService(t *testing.T) {
	d := tryJSON(t, 1, "testdata/nested-service/parent.yml", "--then", "Name=green", "--then", "Image=ami-2", "--fault", "crashing-image=ami-2")

	update := d.Operations[1]
	assert.Equal(t, "UPDATE_ROLLBACK_COMPLETE", update.Status)
	assert.Contains(t, update.Reason, "the service web was tried on green")
	assert.Empty(t, update.Harm)
	assert.EqualValues(t, 4, update.Services[0]["lowest"])
}
