package stack_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// family maps a template's name to the lines under its Resources. The root is "root".
type family map[string][]string

func (w *world) family(f family) stack.Input {
	w.t.Helper()
	folder := w.t.TempDir()
	for name, lines := range f {
		require.NoError(w.t, os.WriteFile(filepath.Join(folder, name), []byte("Resources:\n"+strings.Join(lines, "\n")), 0o600))
	}
	p, problems := project.Open(filepath.Join(folder, "root"))
	require.Empty(w.t, problems)
	s, problems := p.Roots[0].Read(func(string, map[string]any) []schema.Problem { return nil }, nil)
	require.Empty(w.t, problems)
	return stack.Input{Template: s.Template, Nested: s.Nested}
}

func (w *world) createFamily(f family) {
	w.t.Helper()
	result := w.Create("s", w.family(f))
	require.NoError(w.t, result.Err(), result.Timeline())
	w.took()
}

// nest is the line of a nested stack, whose template has its name.
func nest(id string, attributes ...string) string {
	return fmt.Sprintf("  %s: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %s}, %s}", id, id, strings.Join(attributes, ", "))
}

// statuses lists the statuses that the stacks went through, as "A/ UPDATE_COMPLETE".
func statuses(result stack.Result) (lines []string) {
	for _, e := range result.Events {
		if e.LogicalID == "" {
			lines = append(lines, strings.TrimSpace(e.Path+" "+string(e.Status)))
		}
	}
	return lines
}

// twoStacks has B, whose group b has this size, after A, which has this line.
func twoStacks(a string, size int) family {
	return family{"root": {nest("A"), nest("B", "DependsOn: A")}, "A": {a}, "B": {group("G", "b", "c", size)}}
}

func TestANestedStackGetsParametersAndTagsAndGivesOutputs(t *testing.T) {
	w := newWorld(t, stack.Options{})
	in := w.family(family{
		"root": {
			`  A: {Type: AWS::Serverless::Application, Properties: {Location: A, Parameters: {Names: [x, z]}, Tags: {own: "1"}}}`,
			"Outputs: {Got: {Value: !GetAtt A.Outputs.Group}}",
		},
		"A": {group("G", "!Select [1, !Ref Names]", "c", 1), "Parameters: {Names: {Type: CommaDelimitedList}}", "Outputs: {Group: {Value: !Ref G, Export: {Name: e}}}"},
	})
	in.Tags = map[string]string{"root": "2"}
	require.NoError(t, w.Create("s", in).Err())

	root, child := w.Stack("s"), w.Stack("s").Resource("A")
	assert.Equal(t, map[string]string{"Got": "z"}, root.Outputs())
	exported, _ := w.Export("e")
	assert.Equal(t, "z", exported)
	assert.Equal(t, map[string]string{"own": "1", "root": "2"}, w.requests[0].StackTags)
	assert.Equal(t, child.PhysicalID, w.requests[0].StackID)
	out, err := cloud.Do[cloudformation.DescribeStacksOutput](w.Gateway, cloud.Admin(), &cloudformation.DescribeStacksInput{StackName: &child.PhysicalID})
	require.NoError(t, err)
	assert.Equal(t, []string{root.ID, root.ID}, []string{*out.Stacks[0].ParentId, *out.Stacks[0].RootId})

	require.NoError(t, w.Delete("s").Err())
	assert.Empty(t, w.Stacks())
	assert.Empty(t, w.groups)
}

func TestANestedStackCleansUpInItsRootsCleanup(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		w.createFamily(twoStacks(group("Old", "old", "c", 1), 1))

		result := w.Update("s", w.family(twoStacks(group("New", "new", "c", 1), 2)))

		require.NoError(t, result.Err())
		assert.Equal(t, []string{"CREATE new", "UPDATE b", "DELETE old"}, w.took())
		assert.Equal(t, []string{
			"UPDATE_IN_PROGRESS", "A/ UPDATE_IN_PROGRESS", "A/ UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "B/ UPDATE_IN_PROGRESS",
			"B/ UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "B/ UPDATE_COMPLETE", "A/ UPDATE_COMPLETE", "UPDATE_COMPLETE",
		}, statuses(result))
	})
}

func TestAFailureInOneNestedStackRollsBackAll(t *testing.T) {
	eachProtocol(t, func(t *testing.T, w *world) {
		deep := func(size int, lines ...string) family {
			f := twoStacks(nest("Deep"), size)
			f["Deep"] = append(lines, group("G", "a", "c", size))
			return f
		}
		w.createFamily(deep(1, group("Old", "old", "c", 1)))
		w.FailNext(w.Stacks()[3].Name, "G", time.Second)

		result := w.Update("s", w.family(deep(2, group("New", "new", "c", 1))))

		assert.Equal(t, stack.UpdateRollbackComplete, result.Status)
		assert.Equal(t, "B: G: simulated fault: the resource was made to fail", result.Reason)
		assert.Equal(t, []string{"UPDATE a", "UPDATE b", "DELETE new"}, w.took()[2:])
		assert.EqualValues(t, 1, w.groups["a"]["MaxSize"])
		assert.Contains(t, w.groups, "old")
		for _, s := range w.Stacks() {
			assert.Equal(t, stack.UpdateRollbackComplete, s.Status, s.Name)
		}
		require.NoError(t, w.Update("s", w.family(deep(2))).Err())
		assert.Equal(t, []string{"UPDATE a", "UPDATE b", "DELETE old"}, w.took())
	})
}

func TestAHandlerInANestedStackCanTellARollback(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.createFamily(family{"root": {nest("A")}, "A": {group("G", "a", "c", 1)}})
	var seen []string
	w.override = func(_ context.Context, _ awsapi.Env, req resource.Request) resource.Response {
		if at := slices.IndexFunc(w.Stacks(), func(s *stack.Stack) bool { return s.ID == req.StackID }); req.Context == nil {
			seen = append(seen, fmt.Sprint(req.Action, " ", nameIn(req.Properties), " ", w.Stacks()[at].Status, " ", w.Stack("s").Status))
		}
		return resource.Response{}
	}
	w.FailNext("s", "Last", 0)

	w.Update("s", w.family(family{
		"root": {nest("A"), nest("B", "DependsOn: A"), topic("Last", "DependsOn: B")}, "A": {group("G", "a", "c", 2)}, "B": {group("G", "b", "c", 1)},
	}))

	assert.Equal(t, []string{
		"UPDATE a UPDATE_IN_PROGRESS UPDATE_IN_PROGRESS", "CREATE b CREATE_IN_PROGRESS UPDATE_IN_PROGRESS",
		"UPDATE a UPDATE_ROLLBACK_IN_PROGRESS UPDATE_ROLLBACK_IN_PROGRESS", "DELETE b DELETE_IN_PROGRESS UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS",
	}, seen)
	assert.Len(t, w.Stacks(), 2)
}

func TestAFailedCreateOfANestedStackIsDeletedByItsRoot(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.failOn(resource.Create, "b")

	result := w.Create("s", w.family(twoStacks(group("G", "a", "c", 1, "DeletionPolicy: RetainExceptOnCreate"), 1)))

	assert.Equal(t, stack.RollbackComplete, result.Status)
	assert.Subset(t, statuses(result), []string{"B/ CREATE_FAILED", "B/ DELETE_COMPLETE", "A/ DELETE_COMPLETE"})
	assert.Empty(t, w.groups)
	assert.Len(t, w.Stacks(), 1)
}

func TestACancelReachesANestedStack(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.createFamily(twoStacks(group("G", "a", "c", 1), 1))
	op := w.StartUpdate("s", w.family(twoStacks(group("G", "a", "c", 2), 2)))
	w.Loop.Wait(nil, w.pause/2)

	require.NoError(t, w.Cancel("s"))

	assert.Equal(t, stack.UpdateRollbackComplete, op.Wait().Status)
	assert.Equal(t, []string{"UPDATE a"}, w.took())
	assert.EqualValues(t, 1, w.groups["a"]["MaxSize"])
}

func TestAFailedRollbackOfANestedStackIsContinuedOrDeleted(t *testing.T) {
	for _, continued := range []bool{true, false} {
		w := newWorld(t, stack.Options{})
		w.createFamily(twoStacks(group("Old", "old", "c", 1), 1))
		w.failOn(resource.Update, "b")
		require.Equal(t, stack.UpdateRollbackFailed, w.Update("s", w.family(twoStacks(group("New", "new", "c", 1), 2))).Status)
		w.override = nil

		if continued {
			assert.Equal(t, stack.UpdateRollbackComplete, w.ContinueRollback("s").Status)
			assert.NotContains(t, w.groups, "new")
		}
		require.NoError(t, w.Delete("s").Err())
		assert.Empty(t, w.groups)
	}
}

func TestARemovedNestedStackIsDeletedRetainedOrLeaked(t *testing.T) {
	remove := func(w *world, attributes ...string) stack.Result {
		w.createFamily(family{"root": {topic("T"), nest("A", attributes...)}, "A": {group("G", "a", "c", 1)}})
		return w.Update("s", w.input(topic("T")))
	}
	deleted, retained, stuck := newWorld(t, stack.Options{}), newWorld(t, stack.Options{}), newWorld(t, stack.Options{})

	require.NoError(t, remove(deleted).Err())
	assert.Empty(t, deleted.groups)

	require.NoError(t, remove(retained, "DeletionPolicy: Retain").Err())
	assert.Len(t, retained.Stacks()[1].Held(), 1)

	stuck.failOn(resource.Delete, "a")
	assert.ErrorContains(t, remove(stuck).Err(), "leaving A (")
	assert.Empty(t, stuck.Stacks()[1].Held(), "the verdict sees it as a leak")
}

func TestALeakInANestedStackIsItsRoots(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.createFamily(twoStacks(group("Old", "old", "c", 1), 1))
	w.failOn(resource.Delete, "old")

	assert.ErrorContains(t, w.Update("s", w.family(twoStacks(topic("T"), 1))).Err(), "UPDATE_COMPLETE, leaving A/Old (old) behind: A: Old: old is stuck")
}

func TestWhatIsNotPlayedInNestedStacksIsNotedOnce(t *testing.T) {
	w := newWorld(t, stack.Options{})
	w.createFamily(family{
		"root": {topic("T"), nest("A")},
		"A": {topic("T"), group("G", "a", "c", 1), "  Destroyer: {Type: Custom::Destroyer, Properties: {ServiceToken: !GetAtt F.Arn}}",
			"  F: {Type: AWS::Lambda::Function, Properties: {Description: !Ref G}}"},
	})

	require.Len(t, w.Notes(), 2)
	assert.Equal(t, "These types are inert stand-ins: AWS::Lambda::Function, AWS::SNS::Topic, Custom::Destroyer.", w.Notes()[0])
	assert.Contains(t, w.Notes()[1], "Destroyer is not run. Whatever it does to the group G")
}
