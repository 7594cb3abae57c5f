//go:build install

package install_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/installation"
	"cfn-ecs-capacity/internal/simtest/lambda"
)

const (
	ecscap      = "./ecs-capacity/ecscap-" + platform
	mainStack   = "ecs-capacity"
	association = "Acme::ECS::ClusterCapacityProvider"
	foreignType = "Other::ECS::CapacityProvider"
)

// unpack returns a folder outside the checkout that has the archive's, and where no program is on the PATH.
func unpack(dist folder, env []string) folder {
	t := dist.t
	outside := folder{t, t.TempDir(), append(slices.Clone(env), "PATH="+t.TempDir())}
	files, err := archive.Unzip(dist.read("ecs-capacity.zip"))
	require.NoError(t, err)
	for _, file := range files {
		require.NoError(t, file.Write(outside.dir))
	}
	return outside
}

// account is an empty one on loopback, whose S3 and logs are moto's, with the unpacked archive of its user.
type account struct {
	folder
	*installation.Account
	moto string
	// withTools is the environment with the whole PATH.
	withTools []string
}

func newAccount(dist folder) account {
	t := dist.t
	a := account{Account: installation.New(t), moto: os.Getenv("ECSCAP_MOTO_URL")}
	require.NotEmpty(t, a.moto, "run make install-test")
	a.UseS3(a.moto)
	_, err := cloud.Do[ecs.CreateClusterOutput](a.Gateway, cloud.Admin(), &ecs.CreateClusterInput{ClusterName: new("web")})
	require.NoError(t, err)
	server, err := a.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	a.withTools = append(lambda.Offline(server.URL, a.Gateway.Region), "AWS_ENDPOINT_URL_S3="+a.moto, "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS="+a.moto)
	a.folder = unpack(dist, a.withTools)
	return a
}

func (a account) locked(fn func()) { a.Gateway.Locked(fn) }

func (a account) download(url string) []byte {
	data, err := a.Download(url)
	require.NoError(a.t, err)
	return data
}

// defaultVersion returns a copy.
func (a account) defaultVersion(typeName string) (v installation.Version) {
	a.locked(func() { v = *a.DefaultVersion(typeName) })
	return v
}

func (a account) stackNames() (names []string) {
	a.locked(func() { names = slices.Sorted(maps.Keys(a.Stacks)) })
	return names
}

func (a account) logRetention(group string) int32 {
	logs := cloudwatchlogs.New(cloudwatchlogs.Options{Region: a.Gateway.Region, BaseEndpoint: &a.moto, Credentials: a.S3.Options().Credentials})
	out, err := logs.DescribeLogGroups(a.t.Context(), &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &group})
	require.NoError(a.t, err)
	require.Len(a.t, out.LogGroups, 1, group)
	return *out.LogGroups[0].RetentionInDays
}

func installsInANewAccount(dist folder) {
	a, t := newAccount(dist), dist.t
	a.refuses("-p 'PassableRoleArns=arn:aws:iam::123456789012:role/", ecscap, "install", "--yes")
	a.refuses("add --yes", ecscap, "install", "-p", "PassableRoleArns=*")
	a.refuses("give each KEY=VALUE a -p", ecscap, "install", "PassableRoleArns=*")
	steward := filepath.Join("ecs-capacity/functions", folder{t, filepath.Join(a.dir, "ecs-capacity/functions"), nil}.only("steward-*"))
	require.NoError(t, os.Truncate(filepath.Join(a.dir, steward), 1<<20))
	a.refuses("does not match its checksum", ecscap, "install", "--yes", "-p", "PassableRoleArns=*")
	assert.Empty(t, a.stackNames())

	assert.Contains(t, a.run(ecscap, "install", filepath.Join(dist.dir, "ecs-capacity.zip"), "--yes", "-p", "PassableRoleArns=*"),
		"In account 123456789012, Region us-east-1, this will install "+version+":")
	assert.True(t, bytes.Equal(dist.read("org-ecs-autoscalinggroup.zip"), a.download(a.defaultVersion("Org::ECS::AutoScalingGroup").Package)))
	var code string
	a.locked(func() { code = a.Stacks[mainStack].Resource("StewardFunction").Code() })
	assert.True(t, bytes.Equal(dist.read("steward.zip"), a.download(code)))

	clone := copyOfCheckout(t, a.withTools)
	clone.refuses("add YES=1", "make", makeArgs("uninstall")...)
	clone.run("make", makeArgs("uninstall", "YES=1")...)
	assert.Empty(t, a.stackNames())
	a.locked(func() { assert.Empty(t, a.Types) })
}

// upgradesTheRelease goes from the release to the archive, to make submit and back, with a resource in the ledger.
func upgradesTheRelease(dist folder) {
	t := dist.t
	if platform != "linux-amd64" {
		t.Skip("the uploaded binary runs only on Lambda's platform")
	}
	a := newAccount(dist)
	a.locked(func() {
		require.NoError(t, a.InstallReleased(map[string]string{"StewardMode": "OBSERVE"}, "Acme"))
		a.AddVersion(installation.Version{Type: foreignType, Role: "another role"})
	})
	a.refuses("AutoScalingGroupArns is *", ecscap, "install", "--yes")
	a.run(ecscap, "install", "--yes", "-p", "PassableRoleArns=*", "-p", "AutoScalingGroupArns=")
	fromArchive := a.download(a.defaultVersion(association).Package)
	a.operate(a.start(fromArchive), "CREATE")
	assert.Contains(t, a.run(ecscap, "status"), version)

	clone := copyOfCheckout(t, a.withTools)
	fromCLI := a.submit(clone)
	a.assertSamePackage(fromCLI, fromArchive)
	a.run(ecscap, "install", "--yes")
	assert.Contains(t, a.defaultVersion(association).Package, "/types/acme-ecs-clustercapacityprovider-")

	a.refuses("ClusterCapacityProvider web|FARGATE (Fargate of stack app)", ecscap, "uninstall", "--yes")
	a.operate(a.start(fromCLI), "DELETE")
	a.refuses("add --yes", ecscap, "uninstall")
	a.run(ecscap, "uninstall", "--yes")
	a.run(ecscap, "uninstall", "--yes")
	a.locked(func() { assert.Equal(t, []string{foreignType}, slices.Collect(maps.Keys(a.Types))) })
	assert.Equal(t, []string{"CloudFormationManagedUploadInfrastructure"}, a.stackNames())

	clone.refuses("PARAMETERS='PassableRoleArns=arn:aws:iam::123456789012:role/", "make", makeArgs("submit", "ORG=Acme", "YES=1")...)
	clone.run("make", makeArgs("submit", "ORG=Acme", "YES=1", "PARAMETERS=PassableRoleArns=*")...)
	a.assertSubmitted(90, map[string]string{"LedgerTable": "EXISTING"})
}

// submit runs make submit over the installation, and returns the package that cfn submit has registered.
func (a account) submit(clone folder) []byte {
	clone.refuses(`PARAMETERS has "StewardMode"`, "make", makeArgs("submit", "ORG=Acme", "YES=1", "PARAMETERS=StewardMode")...)
	clone.refuses("add YES=1", "make", makeArgs("submit", "ORG=Acme")...)
	a.locked(func() {
		for len(a.Types[association]) < 50 {
			a.AddVersion(installation.Version{Type: association})
		}
	})
	assert.Contains(a.t, clone.run("make", makeArgs("submit", "ORG=Acme", "YES=1", "PARAMETERS=LogRetentionDays=7 ClusterArns=*")...),
		"In account 123456789012, Region us-east-1")
	a.assertSubmitted(7, map[string]string{
		"LedgerTable": "CREATE", "StewardMode": "OBSERVE", "PassableRoleArns": "*", "AutoScalingGroupArns": "", "ClusterArns": "*",
	})
	return a.download(a.defaultVersion(association).Package)
}

func (a account) assertSubmitted(logRetentionDays int32, parameters map[string]string) {
	var role string
	a.locked(func() {
		role = a.Stacks[mainStack].Output("ExecutionRoleArn")
		assert.Subset(a.t, a.Stacks[mainStack].Parameters, parameters)
	})
	for _, registered := range archive.Types("Acme") {
		v := a.defaultVersion(registered.Name())
		assert.Contains(a.t, v.Package, "s3://cloudformationmanagedupload")
		assert.Equal(a.t, role, v.Role)
		assert.Equal(a.t, logRetentionDays, a.logRetention(v.LogGroup))
	}
}

// assertSamePackage compares what the CLI has packed with what ecscap has made for a namespace of its own.
func (a account) assertSamePackage(fromCLI, fromArchive []byte) {
	contents := func(packed []byte) map[string]string {
		files, err := archive.Unzip(packed)
		require.NoError(a.t, err)
		sums := map[string]string{}
		for _, file := range files {
			if strings.HasSuffix(file.Name, ".zip") {
				file.Data = bootstrapIn(a.t, file.Data)
			}
			sums[file.Name] = string(archive.Sums([]archive.File{file}).Data)
		}
		return sums
	}
	assert.Equal(a.t, contents(fromCLI), contents(fromArchive))
}

// start runs the binary inside a type's package.
func (a account) start(packed []byte) *lambda.Function {
	handler := unzip(a.t, packed, "handler.zip")
	path := filepath.Join(a.t.TempDir(), "bootstrap")
	require.NoError(a.t, os.WriteFile(path, bootstrapIn(a.t, handler), 0o755))
	function, err := lambda.Start(path, a.env, nil)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { assert.NoError(a.t, function.Close()) })
	return function
}

// operate attaches or detaches a provider as the registry would, and requires success.
func (a account) operate(function *lambda.Function, action string) {
	var answer struct {
		Status, Message      string
		CallbackContext      json.RawMessage
		CallbackDelaySeconds int
	}
	for range 60 {
		event, err := json.Marshal(map[string]any{
			"action": action, "resourceType": association, "bearerToken": action, "region": a.Gateway.Region,
			"stackId": a.Gateway.ARN("cloudformation", "stack/app/1"), "callbackContext": answer.CallbackContext,
			"requestData": map[string]any{
				"callerCredentials":  map[string]string{"accessKeyId": "simulated", "secretAccessKey": "simulated"},
				"logicalResourceId":  "Fargate",
				"resourceProperties": map[string]string{"Cluster": "web", "CapacityProvider": "FARGATE"},
			},
		})
		require.NoError(a.t, err)
		reply, err := function.Invoke(a.t.Context(), event)
		require.NoError(a.t, err)
		require.NoError(a.t, json.Unmarshal(reply, &answer))
		if answer.Status != "IN_PROGRESS" {
			break
		}
		time.Sleep(time.Duration(answer.CallbackDelaySeconds) * time.Second)
	}
	require.Equal(a.t, "SUCCESS", answer.Status, answer.Message)
}
