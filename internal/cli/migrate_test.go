package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
)

const (
	nativeShop   = "../../examples/native/shop.yml"
	shopGroup    = "    Type: AWS::AutoScaling::AutoScalingGroup\n"
	shopOutputs  = "\nOutputs:\n"
	shopLaunch   = "      LaunchTemplate:\n        LaunchTemplateId: !Ref Launch\n        Version: !GetAtt Launch.LatestVersionNumber\n"
	shopUserData = "            #!/bin/bash\n            echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config\n"
	forceDelete  = `
  Destroyer:
    Type: Custom::AsgDestroyer
    Properties: {ServiceToken: "arn:aws:lambda:us-east-1:111122223333:function:f", Group: !Ref Hosts}
`
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// nestedShop returns a parent that nests a service and the shop, with pairs of its text replaced.
func nestedShop(t *testing.T, pairs ...string) string {
	t.Helper()
	shop := edited(t, edited(t, nativeShop, pairs...), shopOutputs, shopOutputs+"  Cluster: {Value: !Ref Cluster}\n")
	require.NoError(t, os.CopyFS(filepath.Dir(shop), os.DirFS("testdata/migrate")))
	return filepath.Join(filepath.Dir(shop), "parent.yml")
}

// served creates a stack from a template, and returns its name and a snapshot.
func served(t *testing.T, file string) (name, snapshot string) {
	t.Helper()
	if testing.Short() {
		t.Skip("rehearses whole migrations")
	}
	useServed(t, file)
	return strings.TrimSuffix(filepath.Base(file), ".yml"), writeFile(t, "account.json", succeed(t, "snapshot"))
}

// calls runs none of the printed commands, and returns the words that a shell would give each.
func calls(t *testing.T, out string) (all [][]string) {
	t.Helper()
	_, script, _ := strings.Cut(out, "source:\n")
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err)
	require.Len(t, file.Stmts, 1, "nothing runs after a failure")
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, is := node.(*syntax.CallExpr); is {
			words, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("BUCKET=b")}, call.Args...)
			require.NoError(t, err)
			all = append(all, words)
		}
		return true
	})
	return all
}

// later returns a copy of step 2 with a change in each of its files.
func later(t *testing.T, step string, change func(string) string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Dir(step))))
	nested, _ := filepath.Glob(filepath.Join(dir, "2-nested", "*"))
	root := filepath.Join(dir, filepath.Base(step))
	for _, path := range append(nested, root) {
		require.NoError(t, os.WriteFile(path, []byte(change(textOf(t, path))), 0o600))
	}
	return root
}

var pinnedName = regexp.MustCompile(`\b(AutoScalingGroupName|HostsName|ProviderName): ([a-z][\w-]+)`)

func TestAMigratedStackIsUntouchedAndThenRollsIsReplacedAndGoes(t *testing.T) {
	for name, build := range map[string]func(*testing.T) string{
		"one template":          func(*testing.T) string { return nativeShop },
		"with a forced delete":  func(t *testing.T) string { return edited(t, nativeShop, shopOutputs, forceDelete+shopOutputs) },
		"one template per zone": func(*testing.T) string { return "testdata/migrate/zones.yml" },
		"signals and a drain hook": func(t *testing.T) string {
			return nestedShop(t, "NewInstancesProtectedFromScaleIn: true", "HealthCheckType: EC2",
				"        ManagedTerminationProtection: ENABLED\n", "",
				shopGroup, shopGroup+"    UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 2, PauseTime: PT2M, WaitOnResourceSignals: true}}\n",
				shopUserData, "            #!/bin/bash\n            cfn-init --stack ${AWS::StackId} --resource Launch\n"+
					"            cfn-signal --stack ${AWS::StackId} --resource Hosts\n",
				"  Launch:\n", "  Launch:\n    Metadata:\n      AWS::CloudFormation::Init:\n"+
					"        config: {commands: {join: {command: !Sub 'echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config'}}}\n",
				shopOutputs, `
  Drain:
    Type: AWS::AutoScaling::LifecycleHook
    Properties:
      AutoScalingGroupName: !Ref Hosts
      LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
      HeartbeatTimeout: 60
`+forceDelete+shopOutputs)
		},
		"Spot": func(t *testing.T) string {
			return nestedShop(t, "MinSize: 2", "MinSize: 0\n      DesiredCapacity: 0", shopLaunch, `      MixedInstancesPolicy:
        InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 0}
        LaunchTemplate:
          LaunchTemplateSpecification: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
          Overrides: [{InstanceType: !Ref InstanceType}]
`, shopOutputs, `
  Function:
    Type: AWS::Lambda::Function
    Properties: {Code: {ZipFile: !Sub "client.delete_auto_scaling_group(AutoScalingGroupName='${Hosts}', ForceDelete=True)"}}
  Tidy:
    Type: Custom::Tidy
    Properties: {ServiceToken: !GetAtt Function.Arn}
`+shopOutputs)
		},
		"Bottlerocket": func(t *testing.T) string {
			return nestedShop(t, "ecs/optimized-ami/amazon-linux-2023/recommended", "bottlerocket/aws-ecs-2/x86_64/latest",
				shopUserData, "            [settings.ecs]\n            cluster = \"${Cluster}\"\n",
				shopGroup, shopGroup+"    UpdatePolicy: {AutoScalingReplacingUpdate: {WillReplace: true}}\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, out := build(t), t.TempDir()
			stack, snapshot := served(t, source)
			assert.Contains(t, run(t, "doctor", "--from", snapshot).out, "ecscap migrate "+stack)

			printed := succeed(t, "migrate", stack, "--from", snapshot, "--template", source, "--out", out)

			assert.Equal(t, 4, strings.Count(printed, "0 hosts launched, 0 terminated, 0 tasks moved"), printed)
			assert.NotContains(t, printed, "not installed")
			assert.NotEmpty(t, calls(t, printed))
			two := filepath.Join(out, "2-"+stack+".yml")
			rolled := later(t, two, func(text string) string { return strings.ReplaceAll(text, "m6i.large", "m7i.large") })
			if source == nativeShop || strings.Contains(name, "forced") { // The root's parameters keep their values.
				rolled = edited(t, two, "!Ref InstanceType", "m7i.large")
			}
			replaced := later(t, rolled, func(text string) string { return pinnedName.ReplaceAllString(text, "$1: next-$2") })
			args := []string{"--from", snapshot, "--stack-name", stack, "--delete", filepath.Join(out, "1-"+stack+".yml"), two, rolled, replaced}
			d := tryJSON(t, 0, args...)
			require.Len(t, d.Operations, 5)
			for i, o := range d.Operations[:4] {
				assert.Equal(t, i >= 2, o.Hosts["launched"] > 0, "operation %d launches", i)
				assert.Equal(t, i >= 2, o.Hosts["terminated"]+o.Tasks["moved"] > 0, "operation %d terminates or moves", i)
			}
			assert.Positive(t, d.Operations[1].Tasks["now"])
			assert.Zero(t, d.Operations[4].Hosts["now"])
			assert.NotRegexp(t, "lacks the tag|Left in the account", strings.Join(d.Notes, "\n"))
		})
	}
}

func TestMigrateReadsTheAccountAndPrintsExactCommands(t *testing.T) {
	useServed(t, nativeShop)
	out := filepath.Join(t.TempDir(), "it's $(here)")

	printed := succeed(t, "migrate", "shop", "--out", out, "--custom")

	update := func(file string) []string {
		return slices.Concat(strings.Fields("aws cloudformation update-stack --stack-name shop --region us-east-1 --template-body"),
			[]string{"file://" + filepath.Join(out, file)}, strings.Fields(`--capabilities CAPABILITY_NAMED_IAM --parameters
			ParameterKey=Image,UsePreviousValue=true ParameterKey=InstanceType,UsePreviousValue=true ParameterKey=Subnets,UsePreviousValue=true`))
	}
	wait := strings.Fields("aws cloudformation wait stack-update-complete --stack-name shop --region us-east-1")
	assert.Equal(t, [][]string{update("1-shop.yml"), wait, update("2-shop.yml"), wait}, calls(t, printed))
	two := textOf(t, filepath.Join(out, "2-shop.yml"))
	assert.Contains(t, two, "Type: Custom::AutoScalingGroup")

	refused(t, 1, "1-shop.yml exists", "migrate", "shop", "--out", out)
	assert.Equal(t, two, textOf(t, filepath.Join(out, "2-shop.yml")))
}

func TestMigrateRefusesAndWritesNothing(t *testing.T) {
	stack, snapshot := served(t, nativeShop)
	out := filepath.Join(t.TempDir(), "out")
	refuse := func(code int, want string, args ...string) {
		t.Helper()
		refused(t, code, want, append([]string{"migrate", "--out", out}, args...)...)
		assert.NoDirExists(t, out)
	}
	changed := func(change func(*inventory.Inventory)) string {
		inv, err := inventory.Open(snapshot)
		require.NoError(t, err)
		change(inv)
		return snapshotFile(t, *inv)
	}

	refuse(2, "name the source with --template", stack, "--from", snapshot)
	refuse(2, "--org is", stack, "--org", "a::b")
	refuse(1, "did you mean shop?", "shpo", "--from", snapshot, "--template", nativeShop)
	refuse(1, "shop.yml:41: Resources.Hosts.Properties.MaxSize: differs from the deployed template",
		stack, "--from", snapshot, "--template", edited(t, nativeShop, "MaxSize: 6", "MaxSize: 7"))
	refuse(1, "UserData.Fn::Base64.Fn::Sub: differs", stack, "--from", snapshot, "--template", edited(t, nativeShop, "/bin/bash", "/bin/sh"))
	refuse(1, "docs/cdk.md", stack, "--from", snapshot, "--template", "testdata/cdk.out")
	refuse(1, "shop is UPDATE_IN_PROGRESS", stack, "--template", nativeShop,
		"--from", changed(func(inv *inventory.Inventory) { inv.Stacks[0].Status = "UPDATE_IN_PROGRESS" }))
	refuse(1, "its services could not be read", stack, "--template", nativeShop,
		"--from", changed(func(inv *inventory.Inventory) { inv.Unknown = []inventory.Unknown{{Part: inventory.PartServices}} }))
	refuse(1, "did not leave the capacity alone", stack, "--template", nativeShop,
		"--from", changed(func(inv *inventory.Inventory) { inv.Groups[0].MinSize, inv.Groups[0].DesiredCapacity = 3, 3 }))
}

func TestMigrateRefusesAPropertyThatTheTypeLacksAtItsLineInTheSource(t *testing.T) {
	source := edited(t, nativeShop, "MaxSize: 6", "MaxSize: 6\n      DesiredCapacityType: units\n      Context: reserved")
	useServed(t, source)

	refused(t, 1, "shop.yml:43: Resources.Hosts.Properties.Context: is reserved", "migrate", "shop", "--template", source, "--out", t.TempDir())
}

func TestMigrateGoesOnFromStepOne(t *testing.T) {
	stack, snapshot := served(t, nativeShop)
	first := t.TempDir()
	succeed(t, "migrate", stack, "--from", snapshot, "--template", nativeShop, "--out", first)
	one := writeFile(t, "shop.yml", textOf(t, filepath.Join(first, "1-shop.yml")))
	_, halfWay := served(t, one)

	for _, source := range []string{nativeShop, one} {
		out := t.TempDir()
		printed := succeed(t, "migrate", stack, "--from", halfWay, "--template", source, "--out", out)
		assert.Contains(t, printed, "only step 2 is left")
		assert.NoFileExists(t, filepath.Join(out, "1-shop.yml"))
		assert.NotContains(t, textOf(t, filepath.Join(out, "2-shop.yml")), "Retain")
	}
}

func TestMigrateHasNothingToDo(t *testing.T) {
	useServed(t, "../../examples/cluster-capacity.yml", writeFile(t, "bare.yml", "Resources:\n  Cluster: {Type: AWS::ECS::Cluster}\n"))
	out := filepath.Join(t.TempDir(), "out")

	assert.Contains(t, succeed(t, "migrate", "cluster-capacity", "--out", out), "is migrated already")
	assert.Contains(t, succeed(t, "migrate", "bare", "--out", out), "has nothing to convert")
	assert.NoDirExists(t, out)
}

// Any update of such a group makes its UpdatePolicy replace the outdated hosts.
func TestMigrateTagsByACommandWhereAnUpdateWouldRollTheHosts(t *testing.T) {
	source := edited(t, nativeShop, shopGroup, shopGroup+"    UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}\n")
	useServed(t, source)
	inv := snapshotOf(t)
	launch := &inv.LaunchTemplates[0]
	launch.Versions = append(launch.Versions, inventory.LaunchTemplateVersion{Number: 2, Launch: launch.Versions[0].Launch})
	inv.Ledger = nil
	launch.LatestVersion, inv.Groups[0].LaunchTemplate.Version = 2, "2"
	out := t.TempDir()

	printed := succeed(t, "migrate", "shop", "--from", snapshotFile(t, *inv), "--template", source, "--out", out)

	assert.Contains(t, printed, "The types are not installed")
	assert.Equal(t, []string{"aws", "autoscaling", "create-or-update-tags"}, calls(t, printed)[0][:3])
	assert.NotContains(t, textOf(t, filepath.Join(out, "1-shop.yml")), "ecs-capacity:manage")
}

func TestMigrateTakesOverTheListOnAClusterWithoutWritingIt(t *testing.T) {
	shop := textOf(t, nativeShop)
	source := edited(t, nativeShop, shop[strings.Index(shop, "  Providers:"):strings.Index(shop, "  Task:")], "", "    DependsOn: Providers\n", "",
		"ECS_CLUSTER=${Cluster}", "ECS_CLUSTER=shop", "    Type: AWS::ECS::Cluster\n", `    Type: AWS::ECS::Cluster
    Properties:
      ClusterName: shop
      CapacityProviders: [!Ref Provider, FARGATE]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
`, "MinSize: 2", "MinSize: 0", shopOutputs, shopOutputs+"  Arn: {Value: !GetAtt Cluster.Arn}\n")
	stack, snapshot := served(t, source)
	out := t.TempDir()

	printed := succeed(t, "migrate", stack, "--from", snapshot, "--template", source, "--out", out)

	assert.Contains(t, printed, "Cluster leaves the stack and keeps running")
	d := tryJSON(t, 0, "--from", snapshot, "--stack-name", stack, "--delete", filepath.Join(out, "1-shop.yml"), filepath.Join(out, "2-shop.yml"))
	assert.Zero(t, d.Operations[2].Hosts["now"])
}

func TestANewerImageInSSMRollsNoHostInEitherStep(t *testing.T) {
	source := edited(t, nativeShop, shopGroup, shopGroup+"    UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}\n")
	stack, snapshot := served(t, source)
	out := t.TempDir()
	assert.Contains(t, succeed(t, "migrate", stack, "--from", snapshot, "--template", source, "--out", out), "comes from SSM")
	newer := []string{"--from", snapshot, "--stack-name", stack, "--allow", "killed,short,stranded",
		"--value", "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id=ami-0fffffffffffffff0"}

	assert.Positive(t, tryJSON(t, 0, append(newer, source)...).Operations[0].Hosts["terminated"], "any other update would")
	for _, o := range tryJSON(t, 0, append(newer, filepath.Join(out, "1-shop.yml"), filepath.Join(out, "2-shop.yml"))...).Operations {
		assert.Zero(t, o.Hosts["launched"]+o.Hosts["terminated"])
	}
}

// The rollback of an update would set the declared size over the one that scaling has chosen.
func TestMigrateLeavesAnUnprotectedGroupWithADeclaredSizeAloneInStepOne(t *testing.T) {
	useServed(t, edited(t, nativeShop, "MinSize: 2", "MinSize: 0\n      DesiredCapacity: 0", "ScaleIn: true", "ScaleIn: false",
		"Protection: ENABLED", "Protection: DISABLED"))

	printed := succeed(t, "migrate", "shop", "--out", t.TempDir())

	assert.Equal(t, "create-or-update-tags", calls(t, printed)[0][2])
}

func TestMigrateRefusesToResizeAService(t *testing.T) {
	source := filepath.Join(editedFolder(t, filepath.Dir(nestedShop(t)), "service.yml", "MinCapacity: 1", "MinCapacity: 2"), "parent.yml")
	useServed(t, source)
	inv := snapshotOf(t)
	inv.ScalableTargets[0].MinCapacity = 1
	for i, s := range inv.Clusters[0].Services {
		if s.DesiredCount == 2 {
			inv.Clusters[0].Services[i].DesiredCount = 1
		}
	}

	refused(t, 1, "from 1 task to 2", "migrate", "parent", "--from", snapshotFile(t, *inv), "--out", t.TempDir(), "--template", source)
}

func TestMigrateFromASnapshotOfJSONWithSecrets(t *testing.T) {
	text, err := template.ToJSON([]byte(textOf(t, edited(t, nativeShop,
		"Parameters:\n", "Description: Shop\nParameters:\n  Token: {Type: String, NoEcho: true}\n  Team: {Type: String, Default: red}\n",
		"#!/bin/bash\n", "#!/bin/bash\n            echo ${Token} ${Team} ${!HOME} > /root/token\n",
		"Memory: 512}", "Memory: 512, Environment: [{Name: T, Value: !Ref Token}]}",
		"MaxSize: 6\n", "MaxSize: 6\n      Tags: [{Key: team, Value: !Ref Team, PropagateAtLaunch: true}]\n"))))
	require.NoError(t, err)
	source, out := writeFile(t, "shop.json", string(text)), t.TempDir()
	useServed(t, source, "-p", "Token=planted-secret", "-p", "Team=blue")
	snapshot := writeFile(t, "account.json", succeed(t, "snapshot"))

	printed := succeed(t, "migrate", "shop", "--from", snapshot, "--template", source, "--out", out)

	assert.Contains(t, printed, "ParameterKey=Token,UsePreviousValue=true")
	assert.NotRegexp(t, "planted-secret|redacted-", printed+textOf(t, filepath.Join(out, "1-shop.json"))+textOf(t, filepath.Join(out, "2-shop.json")))
}
