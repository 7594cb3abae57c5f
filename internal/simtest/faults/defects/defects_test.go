package defects

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../../.."

// Catching the defects takes a build each, which make defects does. This notices sooner that one has gone stale.
func TestEveryDefectStillApplies(t *testing.T) {
	for _, d := range All() {
		patched, err := d.Patched(root)
		if assert.NoError(t, err) {
			_, err = parser.ParseFile(token.NewFileSet(), d.File, patched, 0)
			assert.NoError(t, err, d.Name)
		}
	}
}

func TestAPatchMustMatchExactlyOnce(t *testing.T) {
	for _, old := range []string{"no such text", "github.com"} {
		_, err := Defect{Name: "stale", File: "go.mod", Old: old}.Patched(root)
		require.ErrorContains(t, err, "the defect stale no longer applies")
	}
}

func TestOnlyTheSymptomCountsAsEvidence(t *testing.T) {
	const output = "VIOLATION in roll: kill at a call, from here\n  - extra launches: 3\n\n9 runs, 1 violations\n"
	assert.Equal(t, "roll: kill at a call\nextra launches: 3", Defect{Symptom: "extra launches"}.evidence(output))
	assert.Empty(t, Defect{Symptom: "a task was killed"}.evidence(output))
}
