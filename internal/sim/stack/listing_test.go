package stack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// listed returns a stack's resources through the SDK, as "logical id, physical id, status".
func (w *world) listed(name string) (lines []string, err error) {
	client := cloudformation.NewFromConfig(w.Gateway.Config(cloud.Admin()))
	pages := cloudformation.NewListStackResourcesPaginator(client, &cloudformation.ListStackResourcesInput{StackName: &name})
	for pages.HasMorePages() {
		page, err := pages.NextPage(w.t.Context())
		if err != nil {
			return nil, err
		}
		for _, r := range page.StackResourceSummaries {
			lines = append(lines, fmt.Sprintf("%s %s %s", *r.LogicalResourceId, *r.PhysicalResourceId, r.ResourceStatus))
		}
	}
	return lines, nil
}

func TestResourcesAreListedAcrossPagesByNameOrID(t *testing.T) {
	w := newWorld(t, stack.Options{})
	var lines, want []string
	for i := range 12 {
		lines = append(lines, group(fmt.Sprint("G", i), fmt.Sprint("g", i), "c", 1))
		want = append(want, fmt.Sprintf("G%d g%d CREATE_COMPLETE", i, i))
	}
	w.create("s", lines...)

	for _, name := range []string{"s", w.Stack("s").ID} {
		got, err := w.listed(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := w.listed("absent")
	assert.Equal(t, "ValidationError", cloud.Code(err))
}

func TestARemovedResourceIsListedUntilTheCleanupEnds(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.create("s", group("A", "a", "c", 1), group("B", "b", "c", 1))

	op := w.StartUpdate("s", w.input(group("A", "new", "c", 1)))
	require.True(t, w.Loop.Wait(func() bool { return w.Stack("s").Status == stack.UpdateCleanup }, 10*w.pause))
	during, err := w.listed("s")
	require.NoError(t, err)
	assert.Contains(t, during, "B b DELETE_IN_PROGRESS")

	require.NoError(t, op.Wait().Err())
	after, err := w.listed("s")
	require.NoError(t, err)
	assert.Equal(t, []string{"A new UPDATE_COMPLETE"}, after)
}

func TestAnUpdateShowsEitherTemplate(t *testing.T) {
	for _, old := range []bool{false, true} {
		w := newWorld(t, stack.Options{})
		require.NoError(t, w.Gateway.SetQuirk(stack.QuirkOldTemplate, old))
		client := cloudformation.NewFromConfig(w.Gateway.Config(cloud.Admin()))
		showsOld := func() bool {
			out, err := client.GetTemplate(t.Context(), &cloudformation.GetTemplateInput{StackName: new("s")})
			require.NoError(t, err)
			return strings.Contains(*out.TemplateBody, "Before")
		}
		w.create("s", group("Before", "a", "c", 1))

		op := w.StartUpdate("s", w.input(group("After", "b", "c", 1)))
		assert.Equal(t, old, showsOld())
		require.True(t, w.Loop.Wait(func() bool { return w.Stack("s").Status == stack.UpdateCleanup }, 10*w.pause))
		assert.Equal(t, old, showsOld())
		require.NoError(t, op.Wait().Err())
		assert.False(t, showsOld())
	}
}
