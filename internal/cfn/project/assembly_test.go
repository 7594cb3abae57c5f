package project_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/cfn/project"
)

func staged() files {
	return files{
		"out/manifest.json": "\uFEFF" + `{"artifacts": {
			"Empty": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "empty.json"}},
			"Tree": {"type": "cdk:tree", "properties": {"file": "tree.json"}},
			"assembly-Prod": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "prod"}}}}`,
		"out/empty.json": `{}`,
		"out/prod/manifest.json": `{"artifacts": {
			"App.assets": {"type": "cdk:asset-manifest", "properties": {"file": "app.assets.json"}},
			"App": {"type": "aws:cloudformation:stack", "dependencies": ["Base", "App.assets"],
				"properties": {"templateFile": "app.json", "stackName": "Prod-App"}},
			"Base": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "leaf.json", "tags": {"team": "web"},
				"requiresBootstrapStackVersion": 6, "bootstrapStackVersionSsmParameter": "/bootstrap/version"}}}}`,
		"out/prod/app.assets.json": `{"files": {"ab": {"source": {"path": "inner.json"}, "destinations": {"here": {"objectKey": "prefix/ab.json"}}}}}`,
		"out/prod/app.json": `{"Resources": {"Inner": {"Type": "AWS::CloudFormation::Stack",
			"Properties": {"TemplateURL": {"Fn::Join": ["", ["https://s3.", {"Ref": "AWS::URLSuffix"}, "/b/prefix/ab.json"]]}}}}}`,
		"out/prod/inner.json": `{"Resources": {"Deep": {"Type": "AWS::CloudFormation::Stack",
			"Metadata": {"aws:asset:path": "leaf.json"}, "Properties": {"TemplateURL": "https://b.example/cd.json"}}}}`,
		"out/prod/leaf.json": `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`,
	}
}

func TestAnAssemblyHasItsStagesStacksInOrder(t *testing.T) {
	write(t, staged())
	for _, path := range []string{"out", "out/manifest.json"} {
		p, problems := project.Open(path)
		require.Empty(t, problems)
		require.Len(t, p.Roots, 2)
		base, app := p.Roots[0], p.Roots[1]
		assert.Equal(t, []string{"Base", "Prod-App"}, []string{base.Name, app.Name})
		assert.Equal(t, []string{"Base"}, app.Needs)
		assert.Equal(t, map[string]string{"team": "web"}, base.Tags)
		assert.Equal(t, map[string]string{"/bootstrap/version": "6"}, p.Store)
		assert.Equal(t, []string{"The stack Empty has no resources, and is left out."}, p.Notes)

		s, problems := app.Read(handlers.Check, nil)
		require.Empty(t, problems)
		assert.Equal(t, []string{"out/prod/app.json", "out/prod/inner.json", "out/prod/leaf.json"}, filesOf(s))
	}
}

func TestAFaultyAssemblyIsRefused(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"artifacts": [`: "manifest.json: this is not the JSON that the CDK writes",
		`{}`:              "manifest.json: the assembly has no stack with resources",
		`{"artifacts": {"A": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "absent.json"}}}}`:                  "there is no file absent.json",
		`{"artifacts": {"A": {"type": "aws:cloudformation:stack", "dependencies": ["A"], "properties": {"templateFile": "a.yml"}}}}`: "the stack A depends on itself",
		`{"artifacts": {"A": {"type": "cdk:cloud-assembly"}, "B": {"type": "cdk:cloud-assembly"}}}`:                                  "more than 20 levels deep",
	} {
		write(t, files{"manifest.json": manifest, "a.yml": leaf})
		_, problems := project.Open(".")
		assert.Contains(t, filepath.ToSlash(problems.Error()), want)
	}
}
