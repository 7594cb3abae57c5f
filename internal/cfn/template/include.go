package template

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

const includeMacro = "AWS::Include"

// includer reads the snippets of AWS::Include whose Location is a path, which aws cloudformation package would upload.
type includer struct {
	folder string
	note   func(string)
	// budget is the number of bytes that snippets may still add.
	budget int
}

// localPath returns the file that a macro's call includes, or "".
func localPath(call *node) string {
	location := call.get("Parameters").get("Location")
	if macroName(call) != includeMacro || !location.is(scalar) || strings.Contains(location.text, "://") {
		return ""
	}
	return location.text
}

// template also takes AWS::Include in the Transform section, which adds whole sections.
func (in *includer) template(root *node) (*node, error) {
	if !root.is(object) {
		return root, nil
	}
	transforms := oneOrMany(root.get("Transform"))
	if at := slices.IndexFunc(transforms, func(n *node) bool { return localPath(n) != "" }); at >= 0 {
		call := transforms[at]
		root = root.with("Transform", &node{kind: list, line: call.line, items: slices.Delete(slices.Clone(transforms), at, at+1)})
		root.fields = append(root.fields, field{macroCall, call.line, call})
	}
	if _, found := root.find(isMacroCall); !found {
		return root, nil
	}
	return in.value(root)
}

func (in *includer) value(n *node) (*node, error) {
	result := *n
	result.items, result.fields = slices.Clone(n.items), slices.Clone(n.fields)
	var err error
	for i := 0; i < len(n.items) && err == nil; i++ {
		result.items[i], err = in.value(n.items[i])
	}
	for i := 0; i < len(n.fields) && err == nil; i++ {
		result.fields[i].value, err = in.value(n.fields[i].value)
	}
	call, _ := n.field(macroCall)
	if err != nil || localPath(call.value) == "" {
		return &result, err
	}
	snippet, err := in.read(call.line, localPath(call.value))
	if err != nil || len(n.fields) == 1 {
		return snippet, err
	}
	if !snippet.is(object) {
		return nil, fault(call.line, "beside other keys, AWS::Include needs a file that holds a mapping")
	}
	result.fields = append(slices.DeleteFunc(result.fields, func(f field) bool { return isMacroCall(f.name) }), snippet.fields...)
	seen := keys{}
	for _, f := range result.fields {
		err = cmp.Or(err, seen.add(f.name, f.line))
	}
	return &result, err
}

func (in *includer) read(line int, path string) (*node, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(in.folder, path)
	}
	data, err := readFile(path, MaxBytes)
	// Even an empty file counts, so that the number of reads has a limit too.
	if in.budget -= max(len(data), MaxBytes/maxKeys); in.budget < 0 {
		return nil, fault(line, "AWS::Include expands the template past CloudFormation's limit of 1 MB")
	}
	var snippet *node
	if err == nil {
		snippet, err = decodeSnippet(data, in.note)
	}
	if err != nil {
		return nil, fault(line, "AWS::Include: %v", ProblemsOf(path, err))
	}
	if in.budget -= max(snippet.size()-len(data), 0); in.budget < 0 {
		return nil, fault(line, "AWS::Include expands the template past CloudFormation's limit of 1 MB")
	}
	return snippet.at(line), nil
}

func decodeSnippet(data []byte, note func(string)) (*node, error) {
	data, err := toText(data)
	if err != nil {
		return nil, err
	}
	snippet, err := decodeText(data, note)
	if err != nil || snippet.absent() {
		return nil, cmp.Or(err, fault(0, "the file is empty"))
	}
	if f, found := snippet.find(isMacroCall); found && macroName(f.value) == includeMacro {
		return nil, fault(f.line, "CloudFormation allows no AWS::Include in an included file")
	}
	return snippet, nil
}

// at moves a snippet that nothing shares yet to the line that includes it.
func (n *node) at(line int) *node {
	n.line = line
	for _, item := range n.items {
		item.at(line)
	}
	for i := range n.fields {
		n.fields[i].line = line
		n.fields[i].value.at(line)
	}
	return n
}
