package tags

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tag(key, value string) Tag { return Tag{Key: key, Value: value} }

func TestTheResourcesTagWinsOverTheStacks(t *testing.T) {
	stack := map[string]string{"team": "stack", "cost": "1", "AWS:cloudformation:stack-name": "x", Mark: "forged"}
	assert.Equal(t, []Tag{tag("cost", "1"), tag("team", "own")}, Wanted(stack, []Tag{tag("team", "own")}).List())
}

func TestOnlyTagsThatWereOursAreRemoved(t *testing.T) {
	quiet := Tag{Key: "quiet", Value: "1", PropagateAtLaunch: new(false)}
	live := setOf([]Tag{tag("same", "1"), tag("changed", "1"), tag("quiet", "1"), tag("dropped", "1"), tag("theirs", "1")})
	wanted := setOf([]Tag{tag("same", "1"), tag("changed", "2"), quiet, tag("empty", "")})
	earlier := setOf([]Tag{tag("same", "1"), tag("dropped", "0"), tag("already gone", "1")})

	write, remove := Diff(live, wanted, earlier)
	assert.Equal(t, []Tag{tag("changed", "2"), tag("empty", ""), quiet}, write)
	assert.Equal(t, []string{"dropped"}, remove)
}

func TestTagsOfAWSOrTheStackAreNoDriftUnlessDeclared(t *testing.T) {
	live := setOf([]Tag{tag("aws:x", "1"), tag(Mark, "1"), tag(ECSManaged, ""), tag("stack", "1"), tag("by hand", "1")})
	stack := map[string]string{"stack": "1"}
	assert.Equal(t, []Tag{tag("by hand", "1")}, Reported(live, stack, nil))
	assert.Equal(t, []Tag{tag(ECSManaged, ""), tag("by hand", "1"), tag("stack", "1")},
		Reported(live, stack, []Tag{tag(ECSManaged, ""), tag("stack", "2")}))
}

func TestReservedAndRepeatedKeysAreRefused(t *testing.T) {
	problems := Check([]Tag{tag("a", "1"), tag("A", "1"), tag("Aws:x", "1"), tag("a", "2")}, "Tags")
	require.Len(t, problems, 2)
	assert.Equal(t, "Tags[2].Key: is reserved: choose another key", problems[0].String())
	assert.Equal(t, "Tags[3].Key: is given twice", problems[1].String())
}
