package installation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	bucketType   = "AWS::S3::Bucket"
	tableType    = "AWS::DynamoDB::Table"
	functionType = "AWS::Lambda::Function"
	versionType  = "AWS::CloudFormation::ResourceVersion"
	defaultType  = "AWS::CloudFormation::ResourceDefaultVersion"
	// longestName is that of a role and of a function.
	longestName = 64
)

// Resource is a stack's resource.
type Resource struct {
	ID, Type, Physical string
	Properties         map[string]any

	deletionPolicy, replacePolicy string
}

func evaluate(scope *template.Scope, declared *template.Resource) (*Resource, error) {
	r := &Resource{ID: declared.ID, Type: declared.Type}
	var errs [3]error
	r.Properties, errs[0] = scope.Properties(declared)
	r.deletionPolicy, errs[1] = scope.Policy(declared, "DeletionPolicy")
	r.replacePolicy, errs[2] = scope.Policy(declared, "UpdateReplacePolicy")
	return r, errors.Join(errs[:]...)
}

func (r *Resource) text(path ...string) string {
	var value any = r.Properties
	for _, key := range path {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	text, _ := value.(string)
	return text
}

// Code is the s3:// URL of a function's package.
func (r *Resource) Code() string {
	return "s3://" + r.text("Code", "S3Bucket") + "/" + r.text("Code", "S3Key")
}

func (r *Resource) attribute(a *Account, name string) string {
	switch {
	case name == "":
		return r.Physical
	case r.Type == "AWS::IAM::Role":
		return "arn:aws:iam::" + a.Gateway.AccountID + ":role/" + r.Physical
	}
	return a.Gateway.ARN(strings.ToLower(strings.Split(r.Type, "::")[1]), r.Physical)
}

// apply creates r, or updates old to it. It gives r another physical id if that takes a replacement.
func (a *Account) apply(s *Stack, old, r *Resource) error {
	switch {
	case r.ID == a.FailAt:
		return errors.New("the stand-in was told to fail here")
	case old != nil && old.Type != r.Type:
		return errors.New("update of resource type is not permitted")
	case old == nil:
		suffix := fmt.Sprintf("-%s-%012d", r.ID, a.next())
		r.Physical = s.Name[:min(len(s.Name), max(0, longestName-len(suffix)))] + suffix
	}
	switch r.Type {
	case functionType:
		return a.applyFunction(r)
	case versionType:
		v, err := a.Register(Version{
			Type: r.text("TypeName"), Role: r.text("ExecutionRoleArn"), Package: r.text("SchemaHandlerPackage"), LogGroup: r.text("LoggingConfig", "LogGroupName"),
		})
		if err == nil {
			r.Physical = v.ARN
		}
		return err
	case defaultType:
		return a.SetDefault(r.text("TypeVersionArn"))
	}
	if old != nil {
		return nil
	}
	return a.create(r)
}

func (a *Account) applyFunction(r *Resource) error {
	if name := r.text("FunctionName"); len(name) > longestName {
		return fmt.Errorf("the function name %s is longer than %d characters", name, longestName)
	} else if name != "" {
		r.Physical = name
	}
	_, err := a.S3.HeadObject(context.Background(), &s3.HeadObjectInput{Bucket: new(r.text("Code", "S3Bucket")), Key: new(r.text("Code", "S3Key"))})
	return err
}

func (a *Account) create(r *Resource) (err error) {
	switch r.Type {
	case bucketType:
		if r.Physical = strings.ToLower(r.Physical[:min(len(r.Physical), longestName-1)]); r.text("BucketName") != "" {
			r.Physical = r.text("BucketName")
		}
		_, err = a.S3.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &r.Physical})
	case tableType:
		r.Physical = r.text("TableName")
		if _, err := cloud.Do[dynamodb.DescribeTableOutput](a.Gateway, cloud.Admin(), &dynamodb.DescribeTableInput{TableName: &r.Physical}); err == nil {
			return fmt.Errorf("%s already exists", r.Physical)
		}
		a.Dynamo.AddTable(r.Physical, "pk", "sk", "expires")
	}
	return err
}

func (a *Account) remove(r *Resource) (err error) {
	switch r.Type {
	case bucketType:
		_, err = a.S3.DeleteBucket(context.Background(), &s3.DeleteBucketInput{Bucket: &r.Physical})
	case tableType:
		_, err = cloud.Do[dynamodb.DeleteTableOutput](a.Gateway, cloud.Admin(), &dynamodb.DeleteTableInput{TableName: &r.Physical})
	case versionType:
		// For the default version the handler deregisters the type. The documentation does not settle whether that fails
		// while there are other versions, so it does the worst here.
		if v, missing := a.version(r.Physical); missing == nil && v.Default {
			delete(a.Types, v.Type)
		} else if missing == nil {
			a.dropVersion(v)
		}
	}
	return err
}
