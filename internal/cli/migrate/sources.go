package migrate

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// part is a stack with its source. deployed is nil for a nested stack that a condition leaves out.
type part struct {
	*convert.Stack
	deployed *inventory.Stack
	nested   []*part
}

// reader shares a file between the stacks that have it.
type reader struct {
	inv   *inventory.Inventory
	files map[string]*convert.File
	names []string
}

// readSources takes the templates from --template and what it nests, or else from CloudFormation.
func (m *migration) readSources() (err error) {
	var local *project.Stack
	if m.template != "" {
		if local, err = m.open(m.template); err != nil {
			return err
		}
	}
	r := &reader{inv: m.inv, files: map[string]*convert.File{}}
	m.root, err = r.part(m.root.deployed, local, m.root.deployed.Name)
	return err
}

// open reads a template and those that it nests, under the parameters that the stack is known to have.
func (m *migration) open(path string) (*project.Stack, error) {
	p, problems := project.Open(path)
	if len(problems) > 0 {
		return nil, problems
	}
	if p.Assembly {
		return nil, template.Problems{{File: path, Cause: convert.FromCDK}}
	}
	given := input.Parameters{}
	for _, parameter := range m.root.deployed.Parameters {
		if p.Roots[0].Template.HasParameter(parameter.Key) && !redact.Has(parameter.Value) {
			given[parameter.Key] = parameter.Value
		}
	}
	s, problems := input.Read(p.Roots[0], given)
	if len(problems) > 0 {
		return nil, problems
	}
	return s, nil
}

func (r *reader) part(deployed *inventory.Stack, local *project.Stack, name string) (*part, error) {
	file, err := r.file(deployed, local, name)
	if err != nil {
		return nil, err
	}
	p := &part{Stack: &convert.Stack{File: file, Nested: map[string]*convert.Stack{}}, deployed: deployed}
	children := map[string]*inventory.Stack{}
	if local != nil {
		for id := range local.Nested {
			children[id] = nil
		}
	}
	if deployed != nil {
		p.Resources, p.Parameters = map[string]convert.Resource{}, map[string]string{}
		for _, held := range deployed.Resources {
			p.Resources[held.LogicalID] = convert.Resource{Type: held.Type, PhysicalID: held.PhysicalID}
			if child := r.inv.Stack(held.PhysicalID); child != nil && child.ParentID == deployed.ID {
				children[held.LogicalID] = child
			}
		}
		for _, parameter := range deployed.Parameters {
			p.Parameters[parameter.Key] = parameter.Value
		}
	}
	for _, id := range slices.Sorted(maps.Keys(children)) {
		var source *project.Stack
		if local != nil {
			if len(local.Nested[id]) != 1 {
				return nil, template.Problems{{File: file.Path, Path: "Resources." + id, Cause: "is a nested stack of the deployed one, and has to name one local template here"}}
			}
			source = local.Nested[id][0]
		}
		child, err := r.part(children[id], source, id)
		if err != nil {
			return nil, err
		}
		p.Nested[id], p.nested = child.Stack, append(p.nested, child)
	}
	return p, nil
}

func (r *reader) file(deployed *inventory.Stack, local *project.Stack, name string) (*convert.File, error) {
	if local == nil {
		path := "the template of " + deployed.Name
		if _, err := template.Parse(path, []byte(deployed.Original)); err != nil {
			return nil, err
		}
		if err := lostCharacters(path, deployed.Original); err != nil {
			return nil, err
		}
		return r.shared(deployed.Original, &convert.File{Path: path, Name: name, Text: deployed.Original}), nil
	}
	path := local.Template.Path()
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	plain, err := template.ToUTF8(data)
	text := string(plain)
	switch {
	case err != nil:
		return nil, err
	case strings.ReplaceAll(text, "\r", "") != local.Template.Body: // It is the saved output of get-template.
		text = local.Template.Body
	case strings.HasPrefix(string(data), "\uFEFF"):
		text = string(data)
	}
	return r.shared(path, &convert.File{Path: path, Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Text: text}), nil
}

// unsafeInPath is what a template's location, or a URL, would take for more than a name.
var unsafeInPath = regexp.MustCompile(`[^\pL\pN._-]+`)

func (r *reader) shared(key string, file *convert.File) *convert.File {
	if r.files[key] == nil {
		stem := unsafeInPath.ReplaceAllString(file.Name, "-")
		file.Name = stem
		for n := 2; slices.Contains(r.names, strings.ToLower(file.Name)); n++ {
			file.Name = stem + "-" + strconv.Itoa(n)
		}
		r.files[key], r.names = file, append(r.names, strings.ToLower(file.Name))
	}
	return r.files[key]
}

func (p *part) all() []*part {
	all := []*part{p}
	for _, child := range p.nested {
		all = append(all, child.all()...)
	}
	return all
}
