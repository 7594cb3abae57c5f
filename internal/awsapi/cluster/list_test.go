package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachVerbGivesTheListThatItSays(t *testing.T) {
	before := &List{Providers: []string{"blue", "red"}, Default: Strategy{{"blue", Share{1, 2}}}}
	for name, c := range map[string]struct {
		edit      Edit
		providers []string
		strategy  Strategy
	}{
		"attach":                   {Edit{Attach, "green", nil}, []string{"blue", "green", "red"}, before.Default},
		"attach with a share":      {Edit{Attach, "amber", &Share{3, 0}}, []string{"amber", "blue", "red"}, Strategy{{"blue", Share{1, 2}}, {"amber", Share{3, 0}}}},
		"attach again, with none":  {Edit{Attach, "blue", nil}, before.Providers, nil},
		"detach":                   {Edit{Detach, "blue", &Share{1, 2}}, []string{"red"}, nil},
		"detach what is not there": {Edit{Detach, "green", nil}, before.Providers, before.Default},
		"a share of zero is one":   {Edit{Reshare, "blue", &Share{}}, before.Providers, Strategy{{"blue", Share{}}}},
	} {
		after := before.With(c.edit)
		assert.Equal(t, c.providers, after.Providers, name)
		assert.ElementsMatch(t, c.strategy, after.Default, name)
	}
}

func TestStrategiesAreEqualInAnyOrder(t *testing.T) {
	blue, green := Entry{"blue", Share{1, 2}}, Entry{"green", Share{3, 0}}
	for name, c := range map[string]struct {
		other Strategy
		want  bool
	}{
		"reversed":       {Strategy{green, blue}, true},
		"one fewer":      {Strategy{blue}, false},
		"one more":       {Strategy{blue, green, {"red", Share{}}}, false},
		"another weight": {Strategy{blue, {"green", Share{4, 0}}}, false},
		"another base":   {Strategy{{"blue", Share{1, 0}}, green}, false},
	} {
		assert.Equal(t, c.want, Strategy{blue, green}.Equal(c.other), name)
	}
}

func TestAnEmptyStrategyIsSentAsAnEmptyList(t *testing.T) {
	items := Strategy(nil).Items()
	assert.NotNil(t, items, "ECS takes a missing list as no change")
	assert.Empty(t, items)
}
