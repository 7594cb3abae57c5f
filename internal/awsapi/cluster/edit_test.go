package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

func anyEdit() *rapid.Generator[Edit] {
	return rapid.Custom(func(t *rapid.T) Edit {
		return Edit{
			Verb:     rapid.SampledFrom([]Verb{Attach, Detach, Reshare}).Draw(t, "verb"),
			Provider: rapid.SampledFrom([]string{"blue", "green", "red"}).Draw(t, "provider"),
			Share:    rapid.SampledFrom([]*Share{nil, {}, {Weight: 1}, {Weight: 2, Base: 1}}).Draw(t, "share"),
		}
	})
}

func TestAnEditChangesItsOwnProviderAloneAndOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := (&List{}).With(rapid.SliceOf(anyEdit()).Draw(t, "earlier")...)
		printed := fmt.Sprint(before)
		edit := anyEdit().Draw(t, "edit")
		after := before.With(edit)

		assert.Equal(t, printed, fmt.Sprint(before), "the list that was read is not changed")
		assert.True(t, after.Shows(edit))
		assert.Subset(t, after.Providers, after.Default.Providers())
		for _, other := range []string{"blue", "green", "red"} {
			if other != edit.Provider {
				assert.Equal(t, before.Place(other), after.Place(other))
			}
		}
	})
}

func TestAReshareDoesNotBringAProviderBack(t *testing.T) {
	assert.True(t, (&List{}).Shows(Edit{Reshare, "blue", &Share{Weight: 1}}))
}

func TestRefusalKnowsTheRulesOfADefaultStrategy(t *testing.T) {
	list := (&List{Cluster: "shop"}).With(Edit{Attach, "blue", &Share{Weight: 1, Base: 1}})
	for _, c := range []struct {
		edit Edit
		want string
	}{
		{Edit{Attach, "green", &Share{Base: 2}}, "only one provider in a strategy may have a Base, and blue and green"},
		{Edit{Attach, "FARGATE", &Share{Weight: 1}}, "may not mix"},
		{Edit{Attach, "managed", &Share{Weight: 1}}, "may not mix"},
		{Edit{Attach, "FARGATE", nil}, ""},
		{Edit{Attach, "blue", &Share{Base: 2}}, ""},
	} {
		refusal, involved := list.Refusal([]string{"managed"}, c.edit)
		if c.want == "" {
			assert.Nil(t, refusal, "%+v", c.edit)
			continue
		}
		require.NotNil(t, refusal, "%+v", c.edit)
		assert.ErrorContains(t, refusal, c.want)
		assert.Equal(t, []string{"blue", c.edit.Provider}, involved)
	}
}

func TestAFullClusterTakesChangesButNoProvider(t *testing.T) {
	list := &List{Cluster: "shop"}
	for i := range maxProviders {
		list = list.With(Edit{Attach, fmt.Sprint("pool", i), nil})
	}
	refusal, _ := list.Refusal(nil, Edit{Attach, "late", nil})
	require.NotNil(t, refusal)
	assert.Equal(t, fault.LimitExceeded, refusal.Code)

	refusal, _ = list.Refusal(nil, Edit{Attach, "pool0", &Share{Weight: 1}})
	assert.Nil(t, refusal)
}
