package packing

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
)

func TestHeadroomRoundsAgainstTheDeployment(t *testing.T) {
	for _, c := range []struct {
		desired, minimum, maximum int32
		want                      int
	}{
		{4, 100, 200, 4},
		{4, 50, 100, 2},
		{4, 50, 150, 4},
		{4, 100, 100, 0},
		{3, 50, 100, 1},
		{3, 75, 125, 0},
		{1, 50, 150, 0},
		{1, 0, 100, 1},
	} {
		config := &types.DeploymentConfiguration{MinimumHealthyPercent: &c.minimum, MaximumPercent: &c.maximum}
		assert.Equal(t, c.want, Headroom(types.Service{DesiredCount: c.desired, DeploymentConfiguration: config}), "%+v", c)
	}
	assert.Equal(t, 3, Headroom(types.Service{DesiredCount: 3}), "ECS's defaults are 100 and 200")
}

func TestAHostIsAsUsedAsItsScarcerResource(t *testing.T) {
	total := Amounts{1000, 2000}
	for name, c := range map[string]struct {
		host Host
		want int
	}{
		"empty":           {Host{Total: total, Free: total}, 0},
		"by CPU":          {Host{Total: total, Free: Amounts{250, 2000}}, 75},
		"by memory":       {Host{Total: total, Free: Amounts{900, 1000}}, 50},
		"rounded down":    {Host{Total: total, Free: Amounts{1, 2000}}, 99},
		"of unknown size": {Host{}, 100},
	} {
		assert.Equal(t, c.want, c.host.Used(), name)
	}
}

func TestAShortageNamesOnlyTheDemandsThatCompete(t *testing.T) {
	on := func(service string, count int, providers ...string) Demand {
		return Demand{Task: Task{Needs: Amounts{1, 1}}, Count: count, Providers: providers, Services: []string{service}}
	}
	capacity := []HostSet{{Host{Provider: "blue", Free: Amounts{2, 2}}, 2}, {Host{Provider: "green", Free: Amounts{3, 3}}, 1}}
	for name, c := range map[string]struct {
		demands []Demand
		short   []string
	}{
		"each fills its provider":      {[]Demand{on("web", 4, "blue"), on("api", 3, "green")}, nil},
		"one provider is too small":    {[]Demand{on("web", 5, "blue"), on("api", 1, "green")}, []string{"web"}},
		"two share one":                {[]Demand{on("web", 3, "blue"), on("api", 2, "blue")}, []string{"web", "api"}},
		"a launch type takes the rest": {[]Demand{on("web", 3, "blue"), on("api", 4)}, nil},
		"and no more":                  {[]Demand{on("web", 3, "blue"), on("api", 5)}, []string{"api"}},
		"no tasks need no host":        {[]Demand{on("web", 0, "red")}, nil},
	} {
		var short []string
		for _, shortage := range Shortages(c.demands, capacity) {
			short = append(short, shortage.Services...)
		}
		assert.Equal(t, c.short, short, name)
	}
}
