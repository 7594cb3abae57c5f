package template

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxSavedBytes leaves room for UTF-16, and for the escapes and indentation in the output of get-template.
	maxSavedBytes = 8 * MaxBytes
	// bodySuffix follows a file's name where lines count within the string that holds the template.
	bodySuffix = "#TemplateBody"
)

var (
	// stageRows is what --output text prints after the template.
	stageRows = regexp.MustCompile(`(?:\nSTAGESAVAILABLE\t\w+)+\s*\z`)
	// flatRows is what it makes of a JSON template, which the AWS CLI has parsed.
	flatRows = regexp.MustCompile(`\A(?:STAGESAVAILABLE|TEMPLATEBODY)\t`)
	quoted   = regexp.MustCompile(`\A\s*["'|]`)
)

func tooLarge() error {
	return fault(0, "the template is larger than CloudFormation's limit of 1 MB; split it into several stacks")
}

// decode reads a template, or takes it out of the saved output of aws cloudformation get-template. It sets Body.
func (p *parser) decode(data []byte) (*node, error) {
	if len(data) > maxSavedBytes {
		return nil, tooLarge()
	}
	text, err := toText(data)
	switch {
	case err != nil:
		return nil, err
	case flatRows.Match(text):
		return nil, fault(1, "--output text has flattened this template: save it again with --output json")
	case len(text) > MaxBytes && !quoted.Match(text) && !bytes.Contains(text, []byte("TemplateBody")),
		len(text) > 2*MaxBytes && !json.Valid(text): // Parsing YAML takes a hundred times its size in memory.
		return nil, tooLarge()
	case bytes.Contains(text, []byte("\nSTAGESAVAILABLE\t")):
		text = stageRows.ReplaceAll(text, nil)
	}
	root, err := decodeText(text, p.note)
	if err != nil {
		return nil, err
	}
	switch body := savedBody(root); {
	case body.is(scalar):
		p.File += bodySuffix
		if text, err = toText([]byte(body.text)); err == nil && len(text) <= MaxBytes {
			root, err = decodeText(text, p.note)
		}
	case body != nil:
		root, text = body, []byte(body.json())
	}
	if p.Body = string(text); len(text) > MaxBytes {
		return nil, tooLarge()
	}
	return root, err
}

// savedBody returns the template within a reply to GetTemplate, or the string that --query TemplateBody leaves of one.
func savedBody(root *node) *node {
	if root.is(scalar) && strings.Contains(root.text, "Resources") && strings.Contains(root.text, ":") {
		return root
	}
	if slices.ContainsFunc(root.names(), func(name string) bool {
		return !slices.Contains([]string{"TemplateBody", "StagesAvailable", "ResponseMetadata"}, name)
	}) {
		return nil
	}
	return root.get("TemplateBody")
}
