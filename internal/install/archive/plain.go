package archive

import (
	"fmt"
	"slices"
	"strings"
)

// The parameters and the output that the plain template has beyond template.yml's.
const (
	BucketParameter    = "CodeBucket"
	PerRegionParameter = "CodeBucketPerRegion"
	VersionOutput      = "Version"
)

// bucket is the one that holds the packages. Lambda reads code only from its own Region.
const bucket = `!If [BucketPerRegion, !Sub "${CodeBucket}-${AWS::Region}", !Ref CodeBucket]`

const additions = `
Parameters:
  CodeBucket:
    Type: String
    AllowedPattern: '[a-z0-9][a-z0-9.-]+[a-z0-9]'
    Description: The bucket that holds the folders functions and types. ecscap install sets this by itself.
  CodeBucketPerRegion:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: For a StackSet. Each Region has a bucket of its own, named by CodeBucket, a hyphen and the Region.
Conditions:
  BucketPerRegion: !Equals [!Ref CodeBucketPerRegion, "true"]
Outputs:
  Version:
    Description: The version of cfn-ecs-capacity.
    Value: %q
`

// sameInLambda are the properties that AWS::Serverless::Function hands to AWS::Lambda::Function as they are (AWS SAM
// Developer Guide, "AWS::Serverless::Function").
var sameInLambda = []string{
	"Architectures", "Description", "Environment", "EphemeralStorage", "FunctionName", "Handler", "KmsKeyArn", "LoggingConfig",
	"MemorySize", "RecursiveLoop", "ReservedConcurrentExecutions", "Role", "Runtime", "Timeout",
}

// plain does what SAM's transform would, which a StackSet with service-managed permissions cannot run by default. Each
// resource gets the logical id that SAM gives it, so a stack that SAM made is updated in place. Whatever of SAM is not
// known here is an error. key returns the S3 key of a function's code.
func plain(sam []byte, version string, key func(uri string) (string, error)) ([]byte, error) {
	root, err := parse(sam)
	if err != nil {
		return nil, err
	}
	root.take("Transform")
	globals, resources := root.take("Globals").get("Function"), root.get("Resources")
	for id, resource := range resources.all() {
		switch kind := resource.text("Type"); {
		case kind == "AWS::Serverless::Function":
			err = function{id, resource, resources}.expand(globals, key)
		case strings.HasPrefix(kind, "AWS::Serverless::"):
			err = unknown(kind)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
	}
	for name, section := range literal(additions, version).all() {
		if existing := root.get(name); existing.Node != nil {
			existing.merge(section)
		} else {
			root.set(name, section)
		}
	}
	return root.encode()
}

func unknown(what string) error {
	return fmt.Errorf("%s has no plain form yet: add it to internal/install/archive/plain.go", what)
}

// function is an AWS::Serverless::Function among a template's resources.
type function struct {
	id                  string
	resource, resources mapping
}

func (f function) expand(globals mapping, key func(uri string) (string, error)) error {
	properties := f.resource.get("Properties")
	for name, value := range globals.all() {
		if own := properties.get(name); own.Node == nil {
			properties.set(name, value)
		} else if len(own.Content) > 0 {
			return unknown("a " + name + " both here and in Globals")
		}
	}
	if f.resource.get("Condition").Node != nil || properties.get("Role").Node == nil {
		return unknown("a function with a Condition or without a Role")
	}
	code, err := key(properties.take("CodeUri").text())
	if err != nil {
		return err
	}
	if config := properties.take("EventInvokeConfig"); config.Node != nil {
		added := f.add("EventInvokeConfig", "AWS::Lambda::EventInvokeConfig", literal("FunctionName: !Ref %s\nQualifier: $LATEST", f.id))
		if err := only(config, "MaximumRetryAttempts", "MaximumEventAgeInSeconds"); err != nil {
			return err
		}
		added.merge(config)
	}
	for name, event := range properties.take("Events").all() {
		if err := f.schedule(name, event); err != nil {
			return err
		}
	}
	if err := only(properties, sameInLambda...); err != nil {
		return err
	}
	f.resource.merge(literal("Type: AWS::Lambda::Function"))
	properties.merge(literal("Code:\n  S3Bucket: %s\n  S3Key: %s", bucket, code))
	return nil
}

func (f function) schedule(name string, event mapping) error {
	if kind := event.text("Type"); kind != "Schedule" {
		return unknown("an event of the type " + kind)
	}
	properties := event.get("Properties")
	if err := only(properties, "Schedule", "State", "Description"); err != nil {
		return err
	}
	rule := f.add(name, "AWS::Events::Rule", literal("Targets:\n  - Id: %[1]s%[2]sLambdaTarget\n    Arn: !GetAtt %[1]s.Arn", f.id, name))
	rule.set("ScheduleExpression", properties.take("Schedule"))
	rule.merge(properties)
	f.add(name+"Permission", "AWS::Lambda::Permission", literal(`
Action: lambda:InvokeFunction
FunctionName: !Ref %[1]s
Principal: events.amazonaws.com
SourceArn: !GetAtt %[1]s%[2]s.Arn`, f.id, name))
	return nil
}

// add declares a resource that belongs to the function, and returns its properties.
func (f function) add(suffix, kind string, properties mapping) mapping {
	resource := literal("Type: %s", kind)
	resource.set("Properties", properties)
	f.resources.set(f.id+suffix, resource)
	return properties
}

func only(properties mapping, known ...string) error {
	for name := range properties.all() {
		if !slices.Contains(known, name) {
			return unknown("the property " + name)
		}
	}
	return nil
}
