package doctor_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"cfn-ecs-capacity/internal/doctor"
	"cfn-ecs-capacity/internal/inventory"
)

func (f fault) world(then ...func(*world)) *world {
	w := healthy(3)
	f.cause(w)
	for _, change := range then {
		change(w)
	}
	return w
}

func findingsOf(rule string, report doctor.Report) []doctor.Finding {
	return slices.DeleteFunc(slices.Concat(report.Findings, report.Advice), func(f doctor.Finding) bool { return f.Rule != rule })
}

func TestAHealthyClusterHasNoFinding(t *testing.T) {
	for name, change := range (changes{
		"protected":              func(*world) {},
		"drained":                func(w *world) { w.unprotected(); w.native() },
		"of our type":            func(w *world) { w.ours() },
		"full, and able to grow": (*world).full,
		"at zero":                (*world).empty,
		"on Fargate": func(w *world) {
			w.empty()
			onFargate(w)
			w.Groups, w.Providers, w.cluster.Providers, w.cluster.DefaultStrategy = nil, nil, []string{"FARGATE"}, nil
			w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster, Properties: {ClusterName: shop, CapacityProviders: [FARGATE]}")
		},
	}) {
		w := healthy(3)
		change(w)
		report := w.examine()
		assert.Empty(t, report.Findings, name)
		assert.Empty(t, report.Undecided, name)
	}
}

func TestEachRuleFindsItsFaultsAndNoFalseAlarm(t *testing.T) {
	tested := map[string]bool{}
	for _, f := range faults {
		t.Run(f.rule, func(t *testing.T) {
			report := f.world().examine()
			assert.Empty(t, report.Undecided)
			found := findingsOf(f.rule, report)
			require.Len(t, found, 1, f.says)
			assert.Regexp(t, f.says, strings.Join(append([]string{found[0].Subject, found[0].Detail}, found[0].Commands...), " "))
			assert.NotEmpty(t, found[0].Fix)
			for name, change := range f.unless {
				report := f.world(change).examine()
				assert.Empty(t, report.Undecided, name)
				assert.Empty(t, findingsOf(f.rule, report), name)
				tested[f.rule] = true
			}
		})
	}
	assert.Len(t, tested, len(doctor.Rules()), "each rule needs a case for it and one against")
}

func TestWhatIsUnknownIsNeverTakenForEmpty(t *testing.T) {
	for part := range denials {
		deny := func(w *world) { w.deny(part) }
		w := healthy(3)
		deny(w)
		assert.Empty(t, w.examine().Findings, part)
		for _, f := range faults {
			report := f.world(deny).examine()
			undecided := slices.ContainsFunc(report.Undecided, func(u doctor.Undecided) bool { return u.Rule == f.rule })
			advice := slices.ContainsFunc(f.world().examine().Advice, func(a doctor.Finding) bool { return a.Rule == f.rule })
			assert.False(t, advice && undecided, "without %s, mere advice fails the run", part)
			assert.True(t, advice || undecided || len(findingsOf(f.rule, report)) > 0, "without %s, %s misses %q in silence", part, f.rule, f.says)
			for name, change := range f.unless {
				if !strings.HasPrefix(name, "while") {
					assert.Empty(t, findingsOf(f.rule, f.world(change, deny).examine()), "without %s: %s", part, name)
				}
			}
		}
	}
}

func TestATemplateThatCannotBeEvaluatedLeavesItsRulesUndecided(t *testing.T) {
	w := healthy(3)
	w.hold("Hosts", "blue", nativeGroup+", DependsOn: Nothing")
	report := w.examine()
	assert.Empty(t, report.Findings)
	assert.Equal(t, []doctor.Undecided{{
		Rule: "delete-hangs", Unknown: []inventory.Unknown{{Part: inventory.PartTemplates, Of: "platform", Reason: "cannot be evaluated"}},
	}}, report.Undecided)
}

func neglected(hosts int) *world {
	w := healthy(hosts)
	w.native()
	w.fixedSize()
	w.full()
	w.newVersion("ami-2")
	w.instances(func(i *inventory.Instance) { i.ECSManaged, i.Protected = false, i.ID == "i-0" })
	for i := range hosts {
		w.cluster.ContainerInstances[i].Remaining.CPU -= int32(i % 1000)
	}
	return w
}

func TestAThousandHostsGiveOneShortFindingForEachRuleBySeverity(t *testing.T) {
	var got []string
	for _, f := range neglected(1000).examine().Findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", len(f.Hosts)))
		assert.Less(t, len(f.Detail+f.Fix+strings.Join(f.Commands, "")), 700, f.Rule)
	}
	assert.Equal(t, []string{
		"high hosts-unprotected 999", "medium delete-hangs 1", "medium fits-nowhere-else 1000", "medium untagged 1000", "low outdated-hosts 1000",
	}, got)
}

func TestRoomIsFoundAmongMoreKindsOfHostThanAreToldApart(t *testing.T) {
	w := neglected(200)
	w.hosts(func(h *inventory.ContainerInstance) { h.Remaining.CPU, h.Remaining.Memory = 0, 3000+h.Remaining.CPU })
	for _, i := range []int{198, 199} {
		w.cluster.ContainerInstances[i].Remaining = inventory.Resources{CPU: 512, Memory: 2000}
	}
	assert.Empty(t, findingsOf("fits-nowhere-else", w.examine()))
}

func TestOnlyTheNamedClustersAndTheWantedRulesAreExamined(t *testing.T) {
	w := neglected(3)
	w.record("CapacityProvider", "blue", "{}").Unrestored = true
	w.Clusters = append(w.Clusters, inventory.Cluster{Name: "other"})
	assert.Empty(t, doctor.Examine(w.Inventory, doctor.Options{Clusters: []string{"other"}}).Findings)

	report := doctor.Examine(w.Inventory, doctor.Options{Clusters: []string{"shop"}, Ignore: []string{"untagged"}})
	assert.Equal(t, doctor.Examined{Clusters: 1, Groups: 1, Hosts: 3, Services: 1}, report.Examined)
	assert.Len(t, report.Findings, len(w.examine().Findings)-1)
}

func TestAGroupOfAClusterThatWasNotReadIsNotJudged(t *testing.T) {
	w := healthy(3)
	w.group.Policies, w.Only, w.Clusters = []inventory.GroupPolicy{{}}, []string{"other"}, []inventory.Cluster{{Name: "other"}}
	assert.Empty(t, w.examine().Findings)
}

func TestANameStaysOneWordOfACommand(t *testing.T) {
	w := healthy(1)
	w.group.Name, w.group.Instances[0].Protected = "it's $(a) `b`; *", false
	found := findingsOf("hosts-unprotected", w.examine())
	require.Len(t, found, 1)
	words, err := shell.Fields(found[0].Commands[0], nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"--auto-scaling-group-name", w.group.Name, "--protected-from-scale-in"}, words[3:6])
}

func TestTheManualHasEveryRuleInOrderWithItsSeverity(t *testing.T) {
	manual, err := os.ReadFile("../../docs/doctor.md")
	require.NoError(t, err)
	severities := map[string]string{}
	var names []string
	var heading string
	for _, match := range regexp.MustCompile("(?m)^### (\\w+)|^\\| `([a-z-]+)` \\|").FindAllStringSubmatch(string(manual), -1) {
		if match[1] != "" {
			heading = strings.ToLower(match[1])
		} else if heading != "" {
			names, severities[match[2]] = append(names, match[2]), heading
		}
	}
	assert.Equal(t, doctor.Rules(), names)
	for _, f := range faults {
		assert.EqualValues(t, severities[f.rule], findingsOf(f.rule, f.world().examine())[0].Severity, f.rule)
	}
}

// BenchmarkExamine has a service of its own for each host, in a full cluster.
func BenchmarkExamine(b *testing.B) {
	for _, hosts := range []int{1000, 4000} {
		w := neglected(hosts)
		for i := range hosts {
			s := *w.service
			s.Name = fmt.Sprint("web-", i)
			w.cluster.Services, w.cluster.Tasks[i].Group = append(w.cluster.Services, s), "service:"+s.Name
		}
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			for b.Loop() {
				w.examine()
			}
		})
	}
}
