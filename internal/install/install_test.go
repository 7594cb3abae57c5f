package install_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/install"
	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/installation"
)

var (
	ways    = map[string]way{"archive": byArchive, "submit": bySubmit}
	origins = map[string]way{"archive": byArchive, "submit": bySubmit, "release": byRelease}
)

func TestEitherWayUpgradesAnyInstallation(t *testing.T) {
	for from, first := range origins {
		for to, second := range ways {
			t.Run(to+" over "+from, func(t *testing.T) {
				w := newWorld(t)
				require.NoError(t, first(w, "v1", limits+" StewardMode=OBSERVE", "Acme", "Beta"))
				w.record()
				inUse, resources := w.DefaultVersion(association), w.Stacks[mainStack].Resources

				require.NoError(t, second(w, "v2", "AutoScalingGroupArns= LogRetentionDays=7", "Acme"))
				assert.Regexp(t, "^In account 123456789012, Region us-east-1, this will install v2 over (v1|an early version):", w.out.String())
				assert.Contains(t, w.out.String(), "  StewardFunction UPDATE_COMPLETE\n")
				w.runs("v2", "Acme", "Beta")
				stack := w.Stacks[mainStack]
				assert.Subset(t, stack.Parameters, install.Parameters(limits+" StewardMode=OBSERVE LogRetentionDays=7 LedgerTable=CREATE"))
				assert.Len(t, w.Dynamo.Items(ledger.Table), 1)
				assert.Contains(t, w.Types[association], inUse, "an operation may still be draining with it")
				for _, old := range resources {
					replaceable := strings.HasPrefix(old.Type, "AWS::CloudFormation::") || old.ID == "HandlerPolicy"
					if !replaceable && assert.NotNil(t, stack.Resource(old.ID), old.ID) {
						assert.Equal(t, old.Physical, stack.Resource(old.ID).Physical, "stacks refer to the function, and versions to the roles")
					}
				}
			})
		}
	}
}

func TestNamespacesAreChosenAtInstallation(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, byArchive(w, "v1", limits))
	w.runs("v1", "Org")

	w = newWorld(t)
	many := []archive.Org{"42", "Acme", "Beta", "Gamma", "Delta", "Epsilon", "Zeta", "Eta"}
	require.NoError(t, byArchive(w, "v1", limits, "Acme"))
	first := w.DefaultVersion(association)
	require.NoError(t, byArchive(w, "v1", "", many...))
	assert.Greater(t, len(w.Stacks[mainStack].Template), 51_200)
	assert.Same(t, first, w.DefaultVersion(association))
	require.NoError(t, byArchive(w, "v2", ""))
	w.runs("v2", many...)
}

func TestInstallingAgainChangesNothing(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, byArchive(w, "v1", limits, "Acme"))
	before := w.defaults()
	require.NoError(t, byArchive(w, "v1", ""))
	assert.NotContains(t, w.out.String(), "Uploading")
	assert.Equal(t, before, w.defaults())
}

func TestADamagedObjectIsUploadedAgain(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, byArchive(w, "v1", limits, "Acme"))
	next, err := contents(t, "v2").In("Acme")
	require.NoError(t, err)
	for _, file := range next.Packages {
		w.put(w.Stacks[mainStack].Parameters["CodeBucket"], archive.File{Name: file.Name, Data: file.Data[:1]})
	}
	require.NoError(t, byArchive(w, "v2", ""))
	w.runs("v2", "Acme")
}

// interrupt stops act after each of its writes in turn, in a new world each time, and hands that world to check.
func interrupt(t *testing.T, prepare func(*world), act func(*world) error, check func(*world)) {
	t.Helper()
	stride := 1
	if testing.Short() {
		stride = 7
	}
	for writes := 1; !t.Failed(); writes += stride {
		w := newWorld(t)
		prepare(w)
		w.stopAt = w.writes + writes
		err := act(w)
		if err == nil {
			require.Greater(t, writes, 3)
			return
		}
		require.ErrorIs(t, err, errInterrupted)
		w.stopAt = 0
		check(w)
		assert.False(t, t.Failed(), "after %d writes", writes)
	}
}

func TestAnInterruptedInstallationIsFinishedByEitherWay(t *testing.T) {
	for name, c := range map[string]struct{ origin, first, second way }{
		"a first one":                  {nil, byArchive, byArchive},
		"the archive over the release": {byRelease, byArchive, bySubmit},
		"make submit over the archive": {byArchive, bySubmit, byArchive},
	} {
		t.Run(name, func(t *testing.T) {
			interrupt(t, func(w *world) {
				if c.origin != nil {
					require.NoError(t, c.origin(w, "v1", limits, "Acme"))
					w.record()
				}
			}, func(w *world) error { return c.first(w, "v2", limits, "Acme") }, func(w *world) {
				assert.True(t, c.origin == nil || len(w.Types) == len(archive.Types("Acme")), "the types are there throughout")
				require.NoError(t, c.second(w, "v2", limits, "Acme"))
				w.runs("v2", "Acme")
				assert.Equal(t, "CREATE", w.Stacks[mainStack].Parameters["LedgerTable"], "the stack has its table")
				assert.Equal(t, c.origin != nil, len(w.Dynamo.Items(ledger.Table)) == 1)
			})
		})
	}
}

func TestAnInterruptedUninstallationIsFinishedOrUndone(t *testing.T) {
	again := false
	interrupt(t, func(w *world) {
		require.NoError(t, byArchive(w, "v1", limits, "Acme"))
		w.AddVersion(installation.Version{Type: association})
		w.record()
	}, (*world).uninstall, func(w *world) {
		if again = !again; again {
			require.NoError(t, w.uninstall())
			assert.Empty(t, w.Types)
			assert.Empty(t, w.Stacks)
		} else {
			require.NoError(t, byArchive(w, "v1", limits, "Acme"))
			w.runs("v1", "Acme")
		}
		assert.Len(t, w.Dynamo.Items(ledger.Table), 1)
	})
}

func TestAFailedUpgradeLeavesTheEarlierDefaults(t *testing.T) {
	for from, first := range origins {
		for _, id := range []string{"StewardFunction", "TypeAcmeServiceAutoScalingVersion", "TypeAcmeAutoScalingGroupDefault"} {
			t.Run(from+" at "+id, func(t *testing.T) {
				w := newWorld(t)
				require.NoError(t, first(w, "v1", limits, "Acme"))
				before := w.defaults()
				w.FailAt = id
				require.ErrorContains(t, byArchive(w, "v2", limits), "is UPDATE_ROLLBACK_COMPLETE: "+id)
				assert.Equal(t, before, w.defaults())
				if !strings.HasSuffix(id, "Default") {
					assert.NotContains(t, w.out.String(), "Default ", "the template changes no default until all else is done")
				}
				w.FailAt = ""
				require.NoError(t, byArchive(w, "v2", limits))
				w.runs("v2", "Acme")
			})
		}
	}
}

func TestAFirstInstallationThatRolledBackStartsAnew(t *testing.T) {
	w := newWorld(t)
	for _, w.FailAt = range []string{"BucketPolicy", "TypeAcmeServiceAutoScalingVersion"} {
		require.ErrorContains(t, byArchive(w, "v1", limits, "Acme"), "is ROLLBACK_COMPLETE: "+w.FailAt+" CREATE_FAILED the stand-in was told to fail")
	}
	w.FailAt = ""
	require.NoError(t, byArchive(w, "v1", limits, "Acme"))
	w.runs("v1", "Acme")
}

func TestAStackThatCanOnlyBeDeletedIsMadeAnewOverItsLedger(t *testing.T) {
	for _, status := range []types.StackStatus{"REVIEW_IN_PROGRESS", "CREATE_FAILED", "ROLLBACK_FAILED", "DELETE_FAILED"} {
		w := newWorld(t)
		require.NoError(t, byRelease(w, "", limits, "Acme"))
		w.record()
		w.Stacks[mainStack].Status, w.Stacks[mainStack+"-artifacts"].Status = status, status
		require.NoError(t, byArchive(w, "v2", limits), status)
		assert.Contains(t, w.out.String(), "made anew, since it is "+status)
		w.runs("v2", "Acme")
		assert.Len(t, w.Dynamo.Items(ledger.Table), 1)
	}
}

func TestTheRegistrysLimitsAreMet(t *testing.T) {
	for name, second := range ways {
		w := newWorld(t)
		require.NoError(t, byRelease(w, "", limits, "Acme"))
		inUse, oldest := w.DefaultVersion(association), w.AddVersion(installation.Version{Type: association})
		for len(w.Types[association]) < 50 {
			w.AddVersion(installation.Version{Type: association})
		}
		w.Registering[association] = 3
		require.NoError(t, second(w, "v2", limits), name)
		w.runs("v2", "Acme")
		assert.Len(t, w.Types[association], 50)
		assert.Contains(t, w.Types[association], inUse)
		assert.NotContains(t, w.Types[association], oldest)
		assert.Zero(t, w.Registering[association])
	}
}

func TestTypesThatWereChangedOutsideTheStackAreRegisteredAgain(t *testing.T) {
	for name, change := range map[string]func(*world){
		"deregistered": func(w *world) { delete(w.Types, association) },
		"another default, with a role of its own": func(w *world) {
			byHand := installation.Version{Type: association, Role: "mine", Schema: w.DefaultVersion(association).Schema}
			require.NoError(t, w.SetDefault(w.AddVersion(byHand).ARN))
		},
	} {
		w := newWorld(t)
		require.NoError(t, byArchive(w, "v1", limits, "Acme"))
		change(w)
		require.NoError(t, byArchive(w, "v1", ""), name)
		w.runs("v1", "Acme")
	}
}

func TestWhatCannotWorkIsRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	refuses := func(cause, parameters string, orgs ...archive.Org) {
		t.Helper()
		for _, way := range ways {
			w.refuses(cause, func() error { return way(w, "v2", parameters, orgs...) })
		}
	}
	refuses("PassableRoleArns needs a value", "")
	refuses(`"ClusterArn" is not one of the parameters StewardMode, ClusterArns`, limits+" ClusterArn=x")
	refuses(`"CodeBucket" is not one of`, limits+" CodeBucket=mine")
	refuses("nothing was changed: StewardMode", limits+" StewardMode=on")
	refuses("nothing was changed: PassableRoleArns", "PassableRoleArns=host")

	require.NoError(t, byRelease(w, "", "", "Acme"))
	refuses("AutoScalingGroupArns is *", "")
	refuses("Acme and acme differ only in letter case", limits, "acme")
	w.AddVersion(installation.Version{Type: "Other::ECS::CapacityProvider", Role: "theirs", Schema: `{"properties": {"Name": {}}}`})
	refuses("Other::ECS::CapacityProvider is someone else's type", limits, "Other")
	w.Stacks[mainStack].Status = types.StackStatusUpdateRollbackFailed
	refuses("aws cloudformation continue-update-rollback --stack-name ecs-capacity --region us-east-1", limits)
}

func TestNoInstallationIsCalledDoneWithoutItsTable(t *testing.T) {
	w := newWorld(t)
	w.refuses("there is no table", func() error { return byArchive(w, "v1", limits+" LedgerTable=EXISTING") })
	require.NoError(t, byArchive(w, "v1", limits))
	_, err := cloud.Do[dynamodb.DeleteTableOutput](w.Gateway, cloud.Admin(), &dynamodb.DeleteTableInput{TableName: new(ledger.Table)})
	require.NoError(t, err)

	w.refuses("run this once with LedgerTable=EXISTING and then once without", func() error { return byArchive(w, "v1", "") })
	require.NoError(t, byArchive(w, "v1", "LedgerTable=EXISTING"))
	require.NoError(t, byArchive(w, "v1", ""))
	w.runs("v1", "Org")

	require.NoError(t, w.uninstall())
	w.refuses("exists, so leave out LedgerTable", func() error { return byArchive(w, "v1", limits+" LedgerTable=CREATE") })
}

func TestUninstallingKeepsTheLedgerAndOthersTypes(t *testing.T) {
	for from, first := range origins {
		w := newWorld(t)
		require.NoError(t, first(w, "v1", limits, "Acme", "Beta"))
		w.record()
		w.Imported = true
		before := w.defaults()
		require.ErrorContains(t, w.uninstall(), "in use by app", from)
		assert.Equal(t, before, w.defaults())

		w.Imported = false
		foreign := w.AddVersion(installation.Version{Type: "Other::ECS::CapacityProvider", Role: "theirs"})
		require.NoError(t, w.uninstall(), from)
		require.NoError(t, w.uninstall(), from)
		assert.Equal(t, []string{foreign.Type}, slices.Collect(maps.Keys(w.Types)))
		assert.Empty(t, w.Stacks)

		delete(w.Types, foreign.Type)
		require.NoError(t, bySubmit(w, "v2", limits, "Acme"))
		require.NoError(t, byArchive(w, "v2", ""))
		w.runs("v2", "Acme")
		assert.Len(t, w.Dynamo.Items(ledger.Table), 1)
	}
}

func TestUninstallingIsRefusedWhileAnythingNeedsTheInstallation(t *testing.T) {
	for _, kind := range []string{"AutoScalingGroup", resource.NativeGroup} {
		w := newWorld(t)
		require.NoError(t, byArchive(w, "v1", limits, "Acme"))
		key := resource.Key(kind, "blue")
		w.store(key.Partition, key.Name, `{"stage": "`+string(resource.Live)+`"}`)
		before := w.defaults()

		require.ErrorContains(t, w.uninstall(), kind+" blue")
		assert.Equal(t, before, w.defaults())
		assert.NotEmpty(t, w.Stacks)
	}
}

func TestTheTemplateInstallsAsAStackSetsInstance(t *testing.T) {
	const instance = "StackSet-ecs-capacity-0b6a3d5e-7c1f-4e0a-9d52-3f8e1c7b2a64"
	w := newWorld(t)
	buckets, err := w.Deploy("buckets", string(read(t, "../tools/install/buckets.yml")), install.Parameters("CodeBucket=acme-code OrganizationId=o-a1b2c3d4e5"))
	require.NoError(t, err)
	deploy := func(version string) error {
		files, err := contents(t, version).In("Acme")
		require.NoError(t, err)
		for _, file := range files.Packages {
			w.put(buckets.Resource("Bucket").Physical, file)
		}
		_, err = w.Deploy(instance, string(files.Template.Data), install.Parameters(limits+" CodeBucket=acme-code CodeBucketPerRegion=true"))
		return err
	}
	for _, version := range []string{"v1", "v2"} {
		require.NoError(t, deploy(version))
		assert.Equal(t, version, w.handlerOf(association))
		assert.Contains(t, w.DefaultVersion(association).Package, "s3://acme-code-us-east-1/types/")
		shown, err := install.Version(t.Context(), awsapi.New(w.env()))
		require.NoError(t, err)
		assert.Equal(t, version, shown)
	}
	w.refuses("has installed v2. Update its StackSet", func() error { return byArchive(w, "v3", limits) })
	w.refuses("delete the StackSet's instance", w.uninstall)

	delete(w.Stacks, instance)
	require.NoError(t, w.uninstall())
	assert.Empty(t, w.Types)
}
