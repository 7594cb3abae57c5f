package installation

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"cfn-ecs-capacity/internal/install/archive"
)

// released has what the first release installs, from commit c08cf2a: template.yml, artifacts.yml and the types' names.
// processed.json is that template.yml after aws-sam-translator 1.115.0, with the code at s3://BUCKET/<folder>.zip.
//
//go:embed testdata/released
var released embed.FS

// Released returns a file of the release.
func Released(name string) []byte {
	data, err := fs.ReadFile(released, path.Join("testdata/released", name))
	if err != nil {
		panic(err)
	}
	return data
}

// InstallReleased leaves the account as the release's make submit does, run once for each namespace.
func (a *Account) InstallReleased(parameters map[string]string, orgs ...archive.Org) error {
	artifacts, err := a.Deploy("ecs-capacity-artifacts", string(Released("artifacts.yml")), nil)
	if err != nil {
		return err
	}
	bucket := artifacts.Output("BucketName")
	for _, key := range []string{"custom.zip", "steward.zip", "registry.zip"} {
		_, putErr := a.S3.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader([]byte(key))})
		err = errors.Join(err, putErr)
	}
	if err != nil {
		return err
	}
	stack, err := a.Deploy("ecs-capacity", strings.ReplaceAll(string(Released("processed.json")), "BUCKET", bucket), parameters)
	if err != nil {
		return err
	}
	for _, org := range orgs {
		for name := range strings.FieldsSeq(string(Released("types.txt"))) {
			a.AddVersion(Version{Type: strings.Replace(name, "Org", string(org), 1), Role: stack.Output("ExecutionRoleArn")})
		}
	}
	return nil
}
