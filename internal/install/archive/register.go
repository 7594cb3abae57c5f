package archive

import (
	"fmt"
	"slices"
	"strings"
)

// The types of the resources that register a type.
const (
	VersionResource = "AWS::CloudFormation::ResourceVersion"
	defaultResource = "AWS::CloudFormation::ResourceDefaultVersion"
)

// registration is a type with the S3 key of its package.
type registration struct {
	Type
	key string
}

// A version outlives its resource. Deleting the resource would deregister the version under any operation that still
// drains with it, and the whole type if it is the default one, as it is in the rollback of a first registration and when
// make submit takes over.
const versionText = `
%[1]sVersion:
  Type: ` + VersionResource + `
  DependsOn: [%[2]s]
  DeletionPolicy: Retain
  UpdateReplacePolicy: Retain
  Properties:
    TypeName: %[3]s
    SchemaHandlerPackage: !Sub
      - s3://${Bucket}/%[4]s
      - Bucket: ` + bucket + `
    ExecutionRoleArn: !GetAtt ExecutionRole.Arn
    LoggingConfig:
      LogGroupName: !Ref TypeLogs
      LogRoleArn: !GetAtt TypeLogRole.Arn
`

const defaultText = `
%[1]sDefault:
  Type: ` + defaultResource + `
  Properties:
    TypeVersionArn: !Ref %[1]sVersion
`

// registering returns the template with these registrations in place of any that it has.
//
// They come last and one at a time, and no default changes before all have succeeded. So no stack meets a new handler
// before the role allows its calls, and nearly every failure comes while the earlier versions are still the defaults.
func registering(text []byte, registrations []registration) ([]byte, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	resources := root.get("Resources")
	for id, resource := range resources.all() {
		if kind := resource.text("Type"); kind == VersionResource || kind == defaultResource {
			resources.take(id)
		}
	}
	after := strings.Join(lastResources(resources), ", ")
	for _, r := range registrations {
		resources.merge(literal(versionText, r.id(), after, r.Name(), r.key))
		after = r.id() + "Version"
	}
	for _, r := range registrations {
		resource := literal(defaultText, r.id())
		if r.id()+"Version" != after {
			resource.get(r.id() + "Default").merge(literal("DependsOn: %s", after))
		}
		resources.merge(resource)
	}
	return root.encode()
}

func (r registration) id() string { return "Type" + string(r.Org) + r.Schema.Name }

// lastResources returns what the first registration must name to come after the rest of the stack. A resource with a
// condition cannot be named, and those that it refers to need not be.
func lastResources(resources mapping) []string {
	var ids []string
	for id, resource := range resources.all() {
		if resource.get("Condition").Node == nil && !slices.Contains([]string{"ExecutionRole", "TypeLogs", "TypeLogRole"}, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// packagesOf returns the keys of the functions' code in a plain template, and its registrations.
func packagesOf(text []byte) (keys []string, registrations []registration, err error) {
	root, err := parse(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", templateFile, err)
	}
	for _, resource := range root.get("Resources").all() {
		properties := resource.get("Properties")
		if key := properties.text("Code", "S3Key"); key != "" {
			keys = append(keys, key)
		}
		t, known := TypeNamed(properties.text("TypeName"))
		if url := properties.get("SchemaHandlerPackage"); known && url.Node != nil && len(url.Content) > 0 {
			registrations = append(registrations, registration{t, strings.TrimPrefix(url.Content[0].Value, "s3://${Bucket}/")})
		}
	}
	return keys, registrations, nil
}
