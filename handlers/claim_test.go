package handlers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/resource"
)

// A stack that is cancelled before it has heard an identifier sends no Delete.
func TestACreateReportsItsIdentifierBeforeItWrites(t *testing.T) {
	for _, m := range []model{association(), provider(), group(), strategy(), scaling()} {
		t.Run(m.kind, func(t *testing.T) {
			a := newAccount(t)
			if m.kind == strategy().kind {
				a.putProviders("blue")
			}
			op := a.create("app", m)
			for range 2 { // The first answer may be lost.
				assert.Equal(t, resource.InProgress, op.replay().invoke().Status)
			}
			assert.Zero(t, a.writes())
			op.succeeds()
		})
	}
}
