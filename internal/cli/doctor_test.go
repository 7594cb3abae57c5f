package cli_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/doctor"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// patient is an account whose story lies far enough back for no rule to take anything in it for new.
type patient struct {
	*sim.Account
	t      *testing.T
	stacks *stack.Runner
}

func newPatient(t *testing.T) patient {
	// That is an hour before the example that sleeps at night goes to sleep.
	account := sim.New(sim.Options{Start: time.Date(2026, 1, 5, 18, 0, 0, 0, time.UTC), Calm: true, SkipWire: true})
	t.Cleanup(account.Close)
	stacks := stack.New(account.Gateway, stack.Options{Steward: func(ctx context.Context, env awsapi.Env) error {
		return steward.Run(ctx, env, steward.On)
	}})
	account.Compute.UseStacks(stacks)
	return patient{account, t, stacks}
}

func (p patient) input(file string, parameters ...string) stack.Input {
	parsed, err := template.Load(file)
	require.NoError(p.t, err)
	input := stack.Input{Template: parsed, Parameters: map[string]string{}}
	for _, pair := range parameters {
		key, value, _ := strings.Cut(pair, "=")
		input.Parameters[key] = value
	}
	return input
}

func (p patient) create(file string, parameters ...string) patient {
	require.NoError(p.t, p.stacks.Create(strings.TrimSuffix(filepath.Base(file), ".yml"), p.input(file, parameters...)).Err())
	return p
}

func (p patient) serveAfter(d time.Duration) {
	p.Loop.Wait(nil, d)
	useAccount(p.t, p.Account)
}

// diagnose runs doctor, which must decide every rule, and returns its report and the rules of its findings.
func diagnose(t *testing.T, args ...string) (report doctor.Report, rules []string) {
	t.Helper()
	r := run(t, append([]string{"doctor", "--json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(r.out), &report), r.err)
	assert.Empty(t, report.Undecided)
	assert.Equal(t, min(len(report.Findings), 1), r.code, r.err)
	for _, f := range report.Findings {
		rules = append(rules, f.Rule)
	}
	return report, rules
}

func TestDoctorFindsNothingInTheExamples(t *testing.T) {
	if testing.Short() {
		t.Skip("plays every example")
	}
	files, err := filepath.Glob("../../examples/*.yml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			p := newPatient(t)
			if p.input(file).Template.HasParameter("ClusterStack") {
				p.create("../../examples/cluster-capacity.yml")
			}
			p.create(file).serveAfter(20 * time.Minute)
			report, _ := diagnose(t)
			assert.Empty(t, report.Findings)
			assert.Empty(t, report.Changing)
			assert.NotZero(t, report.Examined.Hosts)
		})
	}
}

func TestDoctorForetellsTheDemosFailures(t *testing.T) {
	t.Run("native", func(t *testing.T) {
		newPatient(t).create("demo/platform.yml", "Types=native").serveAfter(0)
		report, rules := diagnose(t, "main")
		require.Equal(t, []string{"delete-hangs", "untagged"}, rules)
		assert.Equal(t, "stack platform", report.Findings[0].Subject)
		require.Len(t, report.Advice, 1)
		assert.Contains(t, report.Advice[0].Detail, "a second AWS::ECS::ClusterCapacityProviderAssociations will be refused")
	})
	t.Run("ours", func(t *testing.T) {
		newPatient(t).create("demo/platform.yml", "Types=ours").create("demo/gpu.yml", "Types=ours").serveAfter(0)
		assert.Regexp(t, `^Examined 1 cluster in \S+, with 2 groups, 3 hosts and 1 service. No findings.\n$`, succeed(t, "doctor"))
	})
}

func TestDoctorPassesAHealthyNativeClusterThatOthersCouldShare(t *testing.T) {
	const outputs = "\nOutputs: {Cluster: {Value: !Ref Cluster, Export: {Name: cluster}}}\n"
	newPatient(t).create(writeFile(t, "shared.yml", textOf(t, "testdata/doctor.yml")+outputs)).serveAfter(5 * time.Minute)
	out := succeed(t, "doctor")
	assert.Contains(t, out, "ADVICE  cluster-not-shareable: ")
	assert.Contains(t, out, "No findings.")
}

func TestDoctorOnANativeStack(t *testing.T) {
	const file = "testdata/doctor.yml"
	for parameters, want := range map[string][]string{
		"":                             nil,
		"Protected=true":               {"delete-hangs"},
		"Protected=true Ending=forced": {"force-delete"},
		"Draining=DISABLED":            {"no-drain"},
		"MaximumPercent=110":           {"cannot-drain"},
	} {
		t.Run(parameters, func(t *testing.T) {
			newPatient(t).create(file, strings.Fields(parameters)...).serveAfter(5 * time.Minute)
			report, rules := diagnose(t)
			assert.Equal(t, want, rules)
			saved, _ := diagnose(t, "--from", writeFile(t, "account.json", succeed(t, "snapshot")))
			assert.Equal(t, report, saved)
		})
	}
	t.Run("drifted", func(t *testing.T) {
		p := newPatient(t).create(file)
		require.NoError(t, p.stacks.Update("doctor", p.input(file, "Image=ami-0bbbbbbbbbbbbbbbb")).Err())
		clusters, err := cloud.Do[ecs.ListClustersOutput](p.Gateway, cloud.Admin(), &ecs.ListClustersInput{})
		require.NoError(t, err)
		cluster := awsapi.Name(clusters.ClusterArns[0])
		_, err = cloud.Do[applicationautoscaling.DeleteScalingPolicyOutput](p.Gateway, cloud.Admin(), &applicationautoscaling.DeleteScalingPolicyInput{
			PolicyName: new("cpu"), ServiceNamespace: "ecs", ScalableDimension: "ecs:service:DesiredCount",
			ResourceId: new("service/" + cluster + "/api"),
		})
		require.NoError(t, err)
		p.serveAfter(time.Minute)
		_, rules := diagnose(t)
		assert.Equal(t, []string{"scaling-lost", "outdated-hosts"}, rules)
	})
}

func TestDoctorTakesARollForNoFault(t *testing.T) {
	for name, wait := range map[string]time.Duration{"during": 2 * time.Minute, "after": 20 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			p := newPatient(t).create("demo/platform.yml", "Types=ours")
			p.stacks.StartUpdate("platform", p.input("demo/platform.yml", "Types=ours", "Image=ami-0bbbbbbbbbbbbbbbb"))
			p.serveAfter(wait)
			assert.Equal(t, name == "during", strings.Contains(succeed(t, "doctor"), "An operation is at work on group blue."))
		})
	}
}

func TestDoctorFindsNothingAfterARollback(t *testing.T) {
	const bad = "ami-0dddddddddddddddd"
	p := newPatient(t).create("demo/platform.yml", "Types=ours")
	p.Compute.SetImage(bad, compute.Image{TasksCrashAfter: 30 * time.Second})
	require.Equal(t, stack.UpdateRollbackComplete, p.stacks.Update("platform", p.input("demo/platform.yml", "Types=ours", "Image="+bad)).Status)
	p.serveAfter(time.Minute)
	assert.Contains(t, succeed(t, "doctor"), "No findings.")
}

func TestDoctorFindsNothingInAClusterThatIsAsleep(t *testing.T) {
	newPatient(t).create("../../examples/sleeps-at-night.yml").serveAfter(90 * time.Minute)
	report, _ := diagnose(t)
	assert.Equal(t, doctor.Report{Findings: []doctor.Finding{}, Examined: doctor.Examined{Clusters: 1, Groups: 1, Services: 1}}, report)
}

func TestDoctorFindsADeleteThatFailed(t *testing.T) {
	serveAccount(t, 2*time.Hour, deleteFor(time.Hour))
	report, rules := diagnose(t)
	require.Equal(t, []string{"leftovers"}, rules)
	assert.Contains(t, report.Findings[0].Detail, "The delete of Hosts of the stack shop failed")
}

func snapshotFile(t *testing.T, inv inventory.Inventory) string {
	inv.TakenAt, inv.Account, inv.Region = time.Unix(1, 0), "111122223333", "eu-west-1"
	var text strings.Builder
	require.NoError(t, inv.Save(&text))
	return writeFile(t, "account.json", text.String())
}

func TestDoctorDoesNotPassAnAccountThatItCouldNotRead(t *testing.T) {
	r := run(t, "doctor", "--from", snapshotFile(t, inventory.Inventory{
		Clusters: []inventory.Cluster{{Name: "shop"}},
		Unknown:  []inventory.Unknown{{Part: inventory.PartServices, Of: "shop", Action: "ecs:ListServices", Reason: "AccessDeniedException"}},
	}))
	assert.Equal(t, result{1, `These rules may have missed something:
  - no-capacity, cannot-drain, fits-nowhere-else, no-weight, scaling-lost (ecs:ListServices:
    AccessDeniedException)

Examined 1 cluster in eu-west-1, with 0 groups, 0 hosts and 0 services.
`, "ecscap doctor: 0 findings so far: 5 rules could not be decided\n"}, r)
}

func TestDoctorPrintsAFewFindingsOfARuleAndTakesItsOperands(t *testing.T) {
	inv := inventory.Inventory{Clusters: []inventory.Cluster{{Name: "fine"}}}
	for _, name := range strings.Fields("a\x1b[2J b c d e f g") {
		inv.Clusters = append(inv.Clusters, inventory.Cluster{Name: name, DefaultStrategy: []inventory.StrategyItem{{Provider: "FARGATE"}}})
	}
	file := snapshotFile(t, inv)
	r := run(t, "doctor", "--from", file)
	assert.Equal(t, "ecscap doctor: 7 findings\n", r.err)
	assert.Equal(t, 5, strings.Count(r.out, "MEDIUM  no-weight: cluster "))
	assert.Contains(t, r.out, "Also no-weight: cluster f, cluster g.")
	assert.NotContains(t, r.out, "\x1b")

	assert.Contains(t, succeed(t, "doctor", "fine", "--from", file, "--json"), `"findings": []`)
	assert.Contains(t, succeed(t, "doctor", "--from", file, "--ignore", "no-weight"), "No findings.")
	refused(t, 2, "did you mean no-weight?", "doctor", "--from", file, "--ignore", "no-wieght")
	refused(t, 1, `no cluster "fien"; did you mean fine?`, "doctor", "fien", "--from", file)
}
