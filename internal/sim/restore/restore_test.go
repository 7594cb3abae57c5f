package restore_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/restore"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	ours   = "../../../examples/cluster-capacity.yml"
	native = "testdata/native.yml"
	nested = "testdata/nested.yml"
)

func input(t testing.TB, file string, parameters map[string]string) stack.Input {
	t.Helper()
	p, problems := project.Open(file)
	require.Empty(t, problems)
	s, problems := p.Roots[0].Read(handlers.Check, parameters)
	require.Empty(t, problems)
	return stack.Input{Template: s.Expanded(), Parameters: s.Parameters, Nested: s.Nested}
}

// take returns a snapshot as it comes out of its file.
func take(t testing.TB, account *sim.Account) *inventory.Inventory {
	t.Helper()
	account.Gateway.StaleRate = 0
	env := awsapi.Env{Config: account.Gateway.Config(cloud.Admin()), Clock: account.Loop, Log: slog.New(slog.DiscardHandler)}
	inv, err := inventory.Read(t.Context(), env, inventory.Options{Salt: "salt"})
	require.NoError(t, err)
	require.Empty(t, inv.Unknown)
	inv, err = inventory.Parse([]byte(saved(t, inv)))
	require.NoError(t, err)
	return inv
}

func saved(t testing.TB, inv *inventory.Inventory) string {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, inv.Save(&text))
	return text.String()
}

// deployed returns the snapshot of an account in another Region, with the stack shop and whatever more adds.
func deployed(t testing.TB, file string, more ...func(*rehearsal.Account)) *inventory.Inventory {
	t.Helper()
	a := rehearsal.New(0, stack.Options{StandInImports: true})
	defer a.Close()
	a.Gateway.Region, a.Gateway.AccountID = "eu-west-2", "210987654321"
	in := input(t, file, map[string]string{"Password": "hunter2-hunter2", "Stage": "production", "Team": "payments"})
	in.Tags = map[string]string{"owner": "the shop"}
	require.NoError(t, a.Stacks.Create("shop", in).Err())
	for _, add := range more {
		add(a)
	}
	a.Loop.Wait(nil, 20*time.Minute)
	return take(t, a.Account)
}

func load(t testing.TB, inv *inventory.Inventory) (*sim.Account, *stack.Runner, error) {
	account := sim.New(sim.Options{Start: inv.TakenAt, SkipWire: true})
	t.Cleanup(account.Close)
	runner := stack.New(account.Gateway, stack.Options{StandInImports: true})
	account.Compute.UseStacks(runner)
	return account, runner, restore.Into(account, runner, inv)
}

func from(t *testing.T, inv *inventory.Inventory) *rehearsal.Account {
	t.Helper()
	a, err := rehearsal.From(inv, 0, stack.Options{StandInImports: true})
	require.NoError(t, err)
	t.Cleanup(a.Close)
	t.Cleanup(func() { assert.Empty(t, a.Irregularities()) })
	return a
}

func update(a *rehearsal.Account, in stack.Input) rehearsal.Outcome {
	return a.Measure(func() stack.Result { return a.Stacks.Update("shop", a.Stacks.Keep("shop", in)) })
}

func TestASnapshotComesBackTheSameAndItsTemplateChangesNothing(t *testing.T) {
	files := []string{native, nested, "testdata/codedeploy.yml", ours}
	for _, name := range []string{"separate-types", "spot-pool", "custom-resources", "sleeps-at-night", "native-group"} {
		files = append(files, "../../../examples/"+name+".yml")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			inv := deployed(t, file, func(a *rehearsal.Account) {
				if file == native {
					shop := a.Stacks.Stack("shop")
					_, err := cloud.Do[ecs.RunTaskOutput](a.Gateway, cloud.Admin(), &ecs.RunTaskInput{
						Cluster: &shop.Resource("Cluster").PhysicalID, TaskDefinition: &shop.Resource("Task").PhysicalID, StartedBy: new("a person"),
					})
					require.NoError(t, err)
				}
			})
			before := saved(t, inv)
			account, _, err := load(t, inv)
			require.NoError(t, err)
			again := take(t, account)
			again.TakenAt = inv.TakenAt
			assert.Equal(t, before, saved(t, again))

			a := from(t, inv)
			o := update(a, input(t, file, nil))
			require.NoError(t, o.Err())
			for _, e := range o.Events {
				assert.Contains(t, []string{"", "AWS::CloudFormation::Stack"}, e.Type, "%s", e)
			}
			a.Loop.Wait(nil, 30*time.Minute)
			later := take(t, a.Account)
			assert.Equal(t, inv.Clusters, later.Clusters)
			assert.Equal(t, inv.Groups, later.Groups)
			assert.Equal(t, inv.Exports, later.Exports)
			assert.Equal(t, before, saved(t, inv), "the inventory was changed")
		})
	}
}

// unusual makes a snapshot into one that only AWS would give.
func unusual(inv *inventory.Inventory) {
	c, g := &inv.Clusters[0], &inv.Groups[0]
	for i := range g.Instances {
		in := &g.Instances[i]
		in.Type, in.AvailabilityZone, in.SubnetID, in.Protected = "u-odd.size", g.AvailabilityZones[0], "", false
	}
	for i := range c.ContainerInstances {
		h := &c.ContainerInstances[i]
		h.Attributes["ecs.instance-type"], h.Registered.Memory = "u-odd.size", h.Registered.Memory+11
	}
	lone := c.ContainerInstances[0]
	lone.ID, lone.InstanceID, lone.Provider, lone.Status, lone.Remaining = "zz", "mi-0123", "", "DRAINING", lone.Registered
	c.ContainerInstances = append(c.ContainerInstances, lone)
	inv.Providers[0].Group.ManagedScaling.TargetCapacity = 30
	g.Hooks = append(g.Hooks, inventory.Hook{Name: "zz", Transition: "autoscaling:EC2_INSTANCE_LAUNCHING"})
}

func TestWhatAWSLeftAloneStaysAtRest(t *testing.T) {
	inv := deployed(t, ours)
	unusual(inv)
	a := from(t, inv)
	a.Loop.Wait(nil, time.Hour)
	stats := a.Compute.Stats()
	assert.Zero(t, stats.Launches+stats.Terminations+stats.TaskMoves)
	assert.Equal(t, inv.Clusters, take(t, a.Account).Clusters)
	for _, note := range []string{"are uneven", "managed scaling would take", "launch hook zz"} {
		assert.Contains(t, fmt.Sprint(a.Stacks.Notes()), note)
	}
}

func TestWhatWasUnderWayEndsBeforeTheFirstOperation(t *testing.T) {
	inv := deployed(t, ours)
	inv.Groups[0].Instances[0].LifecycleState = "Terminating:Wait"
	a := from(t, inv)
	assert.Contains(t, fmt.Sprint(a.Stacks.Notes()), "1 launched, 1 terminated; tasks: 2 moved")
	o := update(a, input(t, ours, nil))
	assert.Zero(t, o.Launches+o.Terminations+o.TaskMoves)
}

func TestAFaultySnapshotIsRefused(t *testing.T) {
	whole := saved(t, deployed(t, native))
	for want, spoil := range map[string]func(*inventory.Inventory){
		"must have an account":        func(inv *inventory.Inventory) { inv.Account = "" },
		"is there twice":              func(inv *inventory.Inventory) { inv.Groups = append(inv.Groups, inv.Groups[0]) },
		"names the task definition":   func(inv *inventory.Inventory) { inv.TaskDefinitions = nil },
		"names the capacity provider": func(inv *inventory.Inventory) { inv.Providers = nil },
		`container instance "gone"`:   func(inv *inventory.Inventory) { inv.Clusters[0].Tasks[0].Host = "gone" },
		"limit of 20000 hosts":        func(inv *inventory.Inventory) { inv.Groups[0].DesiredCapacity, inv.Groups[0].MaxSize = 1e6, 1e6 },
		"limit of 5000 tasks":         func(inv *inventory.Inventory) { inv.Clusters[0].Service("web").DesiredCount = 1e6 },
		"must include the default":    func(inv *inventory.Inventory) { inv.LaunchTemplates[0].Versions = nil },
		"is nested in it":             func(inv *inventory.Inventory) { inv.Stacks[0].ParentID = inv.Stacks[0].ID },
		"tasks of a could not be read (ecs:ListTasks AccessDenied)": func(inv *inventory.Inventory) {
			inv.Unknown = []inventory.Unknown{{Part: inventory.PartTasks, Of: "a", Action: "ecs:ListTasks", Reason: "AccessDenied"}}
		},
	} {
		inv, err := inventory.Parse([]byte(whole))
		require.NoError(t, err)
		spoil(inv)
		_, _, err = load(t, inv)
		assert.ErrorContains(t, err, want)
	}
}

func TestAStackThatCannotBeFollowedIsNotRehearsed(t *testing.T) {
	inv := deployed(t, native)
	held := inv.Stacks[0]
	for want, spoil := range map[string]func(*inventory.Stack){
		"it was UPDATE_IN_PROGRESS": func(s *inventory.Stack) { s.Status = "UPDATE_IN_PROGRESS" },
		"could not be read":         func(s *inventory.Stack) { s.Template = nil },
		"it lacks":                  func(s *inventory.Stack) { s.Resources = s.Resources[1:] },
	} {
		inv.Stacks[0] = held
		spoil(&inv.Stacks[0])
		_, err := rehearsal.Plan{From: inv, Delete: []string{"shop"}}.Play(nil)
		assert.ErrorContains(t, err, want)
	}
}

// edit removes or spoils one value somewhere in a JSON document.
func edit(r *rand.Rand, value any) any {
	switch v := value.(type) {
	case map[string]any:
		if len(v) > 0 && r.IntN(12) > 0 {
			key := slices.Sorted(maps.Keys(v))[r.IntN(len(v))]
			v[key] = edit(r, v[key])
			return v
		}
	case []any:
		if len(v) > 0 && r.IntN(12) > 0 {
			at := r.IntN(len(v))
			v[at] = edit(r, v[at])
			return v
		}
	case float64:
		return []any{nil, -1, 70}[r.IntN(3)]
	case string:
		return []any{nil, "other"}[r.IntN(2)]
	}
	return nil
}

func TestNoEditByHandPanics(t *testing.T) {
	whole, loaded, refused := []byte(saved(t, deployed(t, native))), 0, 0
	for seed := range uint64(80) {
		var document any
		require.NoError(t, json.Unmarshal(whole, &document))
		r := rand.New(rand.NewPCG(seed, 0))
		data, err := json.Marshal(edit(r, edit(r, document)))
		require.NoError(t, err)
		inv, err := inventory.Parse(data)
		if err != nil {
			continue
		}
		require.NotPanics(t, func() {
			if account, _, err := load(t, inv); err != nil {
				refused++
			} else {
				loaded++
				account.Loop.Wait(nil, 20*time.Minute)
			}
		}, "seed %d", seed)
	}
	assert.Positive(t, min(loaded, refused))
}

// grown gives the snapshot's group this many hosts, each with ten tasks.
func grown(inv *inventory.Inventory, hosts int) {
	c, g := &inv.Clusters[0], &inv.Groups[0]
	instance, host, task := g.Instances[0], c.ContainerInstances[0], c.Tasks[0]
	g.Instances, c.ContainerInstances, c.Tasks = nil, nil, nil
	g.MaxSize, g.DesiredCapacity = int32(hosts), int32(hosts)
	for i := range hosts {
		instance.ID = fmt.Sprint("i-", i)
		host.ID, host.InstanceID, task.Host = fmt.Sprint(i), instance.ID, fmt.Sprint(i)
		g.Instances, c.ContainerInstances = append(g.Instances, instance), append(c.ContainerInstances, host)
		for j := range 10 {
			task.ID = fmt.Sprint(i, "-", j)
			c.Tasks = append(c.Tasks, task)
		}
	}
}

func BenchmarkInto(b *testing.B) {
	for _, hosts := range []int{250, 1000, 4000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			inv := deployed(b, ours)
			grown(inv, hosts)
			b.ReportAllocs()
			for b.Loop() {
				account, _, err := load(b, inv)
				require.NoError(b, err)
				require.Equal(b, hosts, account.Compute.Launched())
			}
		})
	}
}
