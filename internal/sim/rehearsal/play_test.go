package rehearsal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStackIsDeletedBeforeThoseThatItLastNeeded(t *testing.T) {
	order := deletionOrder([]Deployment{
		{Stack: "with"}, {Stack: "app"}, {Stack: "dependent", Dependent: true}, {Stack: "base"}, {Stack: "app", Needs: []string{"base"}},
	})

	assert.Equal(t, []string{"dependent", "app", "base", "with"}, order)
}
