package installation

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// Version is one version of a private type.
type Version struct {
	Type, ARN string
	// Package is an s3:// URL.
	Role, Package, Schema, LogGroup string
	Default                         bool

	serial int
}

func refused(format string, args ...any) error {
	return cloud.Errorf("CFNRegistryException", format, args...)
}

// AddVersion registers a version unchecked. A type's first one is its default.
func (a *Account) AddVersion(v Version) *Version {
	v.serial, v.Default = a.next(), len(a.Types[v.Type]) == 0
	v.ARN = a.Gateway.ARN("cloudformation", fmt.Sprintf("type/resource/%s/%08d", strings.ReplaceAll(v.Type, "::", "-"), v.serial))
	a.Types[v.Type] = append(a.Types[v.Type], &v)
	return &v
}

// Register checks the package and the quotas, and adds a version.
func (a *Account) Register(v Version) (*Version, error) {
	switch {
	case len(a.Types[v.Type]) >= 50:
		return nil, refused("Maximum number of versions exceeded.")
	case a.Registering[v.Type] > 0:
		return nil, refused("A registration of %s is in progress.", v.Type)
	}
	data, err := a.Download(v.Package)
	if err != nil {
		return nil, err
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{".rpdk-config", "schema.json"} {
		var named struct{ TypeName string }
		text, err := fs.ReadFile(files, name)
		if err := errors.Join(err, json.Unmarshal(text, &named)); err != nil || named.TypeName != v.Type {
			return nil, refused("%s of %s does not name %s: %v", name, v.Package, v.Type, err)
		}
		v.Schema = string(text)
	}
	if _, err := fs.Stat(files, "handler.zip"); err != nil {
		return nil, err
	}
	return a.AddVersion(v), nil
}

// DefaultVersion returns nil for a type that is not registered.
func (a *Account) DefaultVersion(typeName string) *Version {
	for _, v := range a.Types[typeName] {
		if v.Default {
			return v
		}
	}
	return nil
}

func (a *Account) version(arn string) (*Version, error) {
	for _, versions := range a.Types {
		if i := slices.IndexFunc(versions, func(v *Version) bool { return v.ARN == arn }); i >= 0 {
			return versions[i], nil
		}
	}
	return nil, cloud.Errorf("TypeNotFoundException", "The type '%s' cannot be found.", arn)
}

// SetDefault makes a live version the default one.
func (a *Account) SetDefault(arn string) error {
	chosen, err := a.version(arn)
	if err != nil {
		return err
	}
	for _, v := range a.Types[chosen.Type] {
		v.Default = v == chosen
	}
	return nil
}

func (a *Account) dropVersion(gone *Version) {
	a.Types[gone.Type] = slices.DeleteFunc(a.Types[gone.Type], func(v *Version) bool { return v == gone })
}

func (a *Account) handleRegistration() {
	handle(a, func(in *cfn.RegisterTypeInput) (*cfn.RegisterTypeOutput, error) {
		v, err := a.Register(Version{
			Type: *in.TypeName, Role: aws.ToString(in.ExecutionRoleArn), Package: *in.SchemaHandlerPackage, LogGroup: *in.LoggingConfig.LogGroupName,
		})
		if err != nil {
			return nil, err
		}
		return &cfn.RegisterTypeOutput{RegistrationToken: &v.ARN}, nil
	})
	handle(a, func(in *cfn.DescribeTypeRegistrationInput) (*cfn.DescribeTypeRegistrationOutput, error) {
		return &cfn.DescribeTypeRegistrationOutput{ProgressStatus: types.RegistrationStatusComplete, TypeVersionArn: in.RegistrationToken}, nil
	})
	handle(a, func(in *cfn.ListTypeRegistrationsInput) (*cfn.ListTypeRegistrationsOutput, error) {
		if a.Registering[*in.TypeName] > 0 {
			a.Registering[*in.TypeName]--
			return &cfn.ListTypeRegistrationsOutput{RegistrationTokenList: []string{"token"}}, nil
		}
		if a.Types[*in.TypeName] == nil {
			return nil, refused("The type does not exist.")
		}
		return &cfn.ListTypeRegistrationsOutput{}, nil
	})
	handle(a, func(in *cfn.SetTypeDefaultVersionInput) (*cfn.SetTypeDefaultVersionOutput, error) {
		return &cfn.SetTypeDefaultVersionOutput{}, a.SetDefault(*in.Arn)
	})
	handle(a, func(in *cfn.DeregisterTypeInput) (*cfn.DeregisterTypeOutput, error) {
		if in.Arn == nil && len(a.Types[*in.TypeName]) == 1 {
			delete(a.Types, *in.TypeName)
			return &cfn.DeregisterTypeOutput{}, nil
		}
		v, err := a.version(aws.ToString(in.Arn))
		if err != nil || v.Default {
			return nil, refused("The default version must be deregistered last, and by the type's name.")
		}
		a.dropVersion(v)
		return &cfn.DeregisterTypeOutput{}, nil
	})
}

func (a *Account) handleTypes() {
	handle(a, func(*cfn.ListTypesInput) (*cfn.ListTypesOutput, error) {
		out := &cfn.ListTypesOutput{}
		for _, name := range slices.Sorted(maps.Keys(a.Types)) {
			out.TypeSummaries = append(out.TypeSummaries, types.TypeSummary{TypeName: &name})
		}
		return out, nil
	})
	handle(a, func(in *cfn.DescribeTypeInput) (*cfn.DescribeTypeOutput, error) {
		v := a.DefaultVersion(*in.TypeName)
		return &cfn.DescribeTypeOutput{ExecutionRoleArn: &v.Role, Schema: &v.Schema}, nil
	})
	handle(a, func(in *cfn.ListTypeVersionsInput) (*cfn.ListTypeVersionsOutput, error) {
		if a.Types[*in.TypeName] == nil {
			return nil, refused("The type does not exist.")
		}
		out := &cfn.ListTypeVersionsOutput{}
		for _, v := range slices.Backward(a.Types[*in.TypeName]) {
			out.TypeVersionSummaries = append(out.TypeVersionSummaries, types.TypeVersionSummary{
				Arn: &v.ARN, VersionId: new(fmt.Sprintf("%08d", v.serial)), IsDefaultVersion: &v.Default, TimeCreated: new(time.Unix(int64(v.serial), 0)),
			})
		}
		return out, nil
	})
}
