package scenario

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
)

// tagScenarios are about the tags of the group and of the provider.
func tagScenarios() []Scenario {
	return append(inLayouts(Scenario{Name: "stack-tags-reach-group-and-provider", Traits: RegistryOnly}, stackTagsReachEverything, ourGroups...),
		Scenario{Name: "more-tags-than-one-call-takes", Body: manyTags},
		Scenario{Name: "managed-tag-survives-its-removal-from-the-template", Body: managedTagSurvives})
}

func stackTagsReachEverything(t T, w *World, l layout) {
	base := join(cluster(), l.capacity("hosts", 0))
	declared := base.withTeamTag("own")
	if l == ownProvider {
		declared = declared.Set("Hosts", "CapacityProvider: {Tags: [{Key: team, Value: own}]}")
	} else {
		declared = declared.Set("Provider", "Tags: [{Key: team, Value: own}]")
	}
	expect := func(want map[string]string, absent ...string) {
		for _, tags := range []map[string]string{w.groupTags("hosts"), w.providerTags("hosts")} {
			assert.Subset(t, tags, want)
			for _, key := range absent {
				assert.NotContains(t, tags, key)
			}
		}
		assert.Contains(t, w.groupTags("hosts"), managedTag)
		assert.Empty(t, w.Drift("shop"))
	}

	w.Begin()
	w.Create("shop", declared.Tagged(map[string]string{"team": "stack", "stage": "test", "old": "yes"}))
	expect(map[string]string{"team": "own", "stage": "test", "old": "yes"})
	w.Update("shop", declared.Tagged(map[string]string{"team": "stack", "stage": "live"}))
	expect(map[string]string{"team": "own", "stage": "live"}, "old")
	w.Update("shop", base.Tagged(map[string]string{"team": "stack"}))
	expect(map[string]string{"team": "stack"}, "stage")
	w.Update("shop", base)
	expect(map[string]string{}, "team")
}

// Auto Scaling takes 25 tags in a call and 50 on a group, so the old ones have to go before the new ones come.
func manyTags(t T, w *World) {
	tagged := func(prefix string) Template {
		tags := make([]string, 40)
		for i := range tags {
			tags[i] = fmt.Sprintf("{Key: %s%d, Value: v, PropagateAtLaunch: false}", prefix, i)
		}
		return emptyGroup().Set("Hosts", "Tags: [%s]", strings.Join(tags, ", "))
	}

	w.Begin()
	w.Create("shop", tagged("a"))
	assert.Empty(t, w.Drift("shop"))
	w.Update("shop", tagged("b"))
	assert.Contains(t, w.groupTags("hosts"), "b39")
	assert.NotContains(t, w.groupTags("hosts"), "a39")
}

func managedTagSurvives(t T, w *World) {
	base := join(cluster(), capacity("Hosts", 1))

	w.Begin()
	w.Create("shop", base.Set("Hosts", `Tags: [{Key: AmazonECSManaged, Value: "true", PropagateAtLaunch: true}]`))
	assert.Empty(t, w.Drift("shop"))
	w.Always("the group has the tag", func() bool {
		_, tagged := w.groupTags("hosts")[managedTag]
		return tagged
	})
	w.Update("shop", base.Set("Hosts", "MinSize: 2"))
	for _, h := range w.hosts("hosts") {
		assert.Contains(t, h.Tags, managedTag)
	}
}
