package template

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

const (
	maxTags = 50

	parameterForms = `write [{"ParameterKey": ..., "ParameterValue": ...}], ["Key=Value"] or {"Parameters": {"Key": "Value"}}`
)

// ParameterFile is what a file of parameters holds.
type ParameterFile struct {
	Values map[string]string
	// Previous names the parameters that have UsePreviousValue.
	Previous []string
	// Tags are the stack's.
	Tags        map[string]string
	StackPolicy bool
}

// LoadParameters reads the JSON of the AWS CLI's --parameters, of cloudformation deploy's --parameter-overrides, or of
// a CodePipeline template configuration. The error is of type Problems, and shows no value: any may be NoEcho.
func LoadParameters(path string) (ParameterFile, error) {
	r := parameterReader{ParameterFile{Values: map[string]string{}}, keys{}}
	data, err := readFile(path, MaxBytes)
	if err == nil {
		err = r.read(data)
	}
	if err != nil {
		return ParameterFile{}, ProblemsOf(path, err)
	}
	return r.ParameterFile, nil
}

type parameterReader struct {
	ParameterFile
	seen keys
}

func (r *parameterReader) read(data []byte) error {
	if len(data) > MaxBytes {
		return fault(0, "a file of parameters may have up to 1 MB")
	}
	data, err := toText(data)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return fault(0, "the file is empty")
	}
	root, err := decodeJSON(data)
	if syntax := (Problem{}); errors.As(err, &syntax) && strings.HasPrefix(syntax.Cause, malformedJSON) {
		// The parser's own message quotes the text.
		return cmp.Or(pasteFault(data), fault(syntax.Line, "%s (look for a missing or curly quote, or a comma too many or too few); %s",
			malformedJSON, parameterForms))
	}
	switch {
	case err != nil:
		return err
	case root.is(list):
		return r.entries(root)
	case root.is(object):
		return r.configuration(root)
	}
	return fault(root.line, parameterForms)
}

func (r *parameterReader) configuration(root *node) (err error) {
	sections := []string{"Parameters", "Tags", "StackPolicy"}
	for _, f := range root.fields {
		switch {
		case !slices.Contains(sections, f.name):
			err = fault(f.line, "unknown key %q: %s%s", f.name, parameterForms, suggest(f.name, sections))
		case f.name == "StackPolicy":
			r.StackPolicy = !f.value.absent()
		case f.name == "Parameters" && f.value.is(list):
			err = r.entries(f.value)
		case !f.value.is(object):
			err = fault(f.line, "%s must be an object of names and values", f.name)
		case f.name == "Tags":
			err = r.tags(f.value)
		default:
			for i := 0; i < len(f.value.fields) && err == nil; i++ {
				err = r.set(f.value.fields[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *parameterReader) tags(n *node) error {
	if len(n.fields) > maxTags {
		return fault(n.line, "CloudFormation allows %d tags on a stack", maxTags)
	}
	r.Tags = map[string]string{}
	for _, f := range n.fields {
		if !f.value.is(scalar) {
			return fault(f.line, "the tag %s must be a string", f.name)
		}
		r.Tags[f.name] = f.value.text
	}
	return nil
}

var shorthand = regexp.MustCompile(`^Parameter(Key|Value)=.*,\s*(Parameter(Key|Value)|UsePreviousValue)=`)

func (r *parameterReader) entries(n *node) error {
	for i, entry := range n.items {
		var err error
		switch key, value, paired := strings.Cut(entry.text, "="); {
		case entry.is(object):
			err = r.entry(entry)
		case paired && !shorthand.MatchString(entry.text):
			err = r.set(field{strings.TrimSpace(key), entry.line, textNode(entry.line, value)})
		default:
			err = fault(entry.line, "entry %d is no parameter: %s", i+1, parameterForms)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *parameterReader) entry(n *node) error {
	// ResolvedValue is in the output of describe-stacks, from which such files are often made.
	members := []string{"ParameterKey", "ParameterValue", "UsePreviousValue", "ResolvedValue"}
	for _, f := range n.fields {
		if !slices.Contains(members, f.name) {
			return fault(f.line, "unknown key %q%s", f.name, suggest(f.name, members))
		}
	}
	key, value, previous := n.get("ParameterKey"), n.get("ParameterValue"), n.get("UsePreviousValue")
	switch {
	case !key.is(scalar):
		return fault(n.line, "an entry needs a ParameterKey")
	case !previous.absent() && !previous.says("true") && !previous.says("false"):
		return fault(previous.line, "the UsePreviousValue of %s must be true or false", key.text)
	case !previous.says("true"):
		return r.set(field{key.text, key.line, value})
	case !value.absent() && !value.says(""):
		return fault(n.line, "%s has both a ParameterValue and UsePreviousValue: keep one", key.text)
	}
	r.Previous = append(r.Previous, key.text)
	return r.name(key.text, key.line)
}

func (r *parameterReader) name(key string, line int) error {
	switch {
	case !logicalID.MatchString(key): // It may be a part of a value, so it is not shown.
		return fault(line, "a parameter's name must be 1 to 255 letters and digits")
	case len(r.seen) == maxParameters:
		return fault(line, "CloudFormation allows %d parameters", maxParameters)
	}
	return r.seen.add(key, line)
}

func (r *parameterReader) set(f field) error {
	switch err := r.name(f.name, f.line); {
	case err != nil:
		return err
	case f.value.absent():
		return fault(f.line, `%s has no value: write "" for an empty one`, f.name)
	case !f.value.is(scalar):
		return fault(f.line, `the value of %s must be a string: write a list as "a,b,c"`, f.name)
	case f.value.text == "****":
		return fault(f.line, "%s has the asterisks that describe-stacks shows for NoEcho: give its value", f.name)
	}
	r.Values[f.name] = f.value.text
	return nil
}
