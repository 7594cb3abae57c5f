package stack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/standin"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
)

// Export returns the value of an export.
func (r *Runner) Export(name string) (string, bool) {
	if owner, value := r.exporter(name); owner != nil {
		return value, true
	}
	if _, given := r.options.Exports[name]; !given {
		for _, e := range r.outsideExports() {
			if e.Name == name {
				return e.Value, true
			}
		}
	}
	if name == ServiceTokenExport {
		return r.serviceToken(), true
	}
	value, ok := r.options.Exports[name]
	return value, ok
}

func (r *Runner) exporter(name string) (*Stack, string) {
	for _, s := range r.stacks { // Names are unique, so the order does not matter.
		if value, ok := exported(s.current.outputs, name); ok {
			return s, value
		}
	}
	return nil, ""
}

func exported(outputs []template.Output, name string) (string, bool) {
	for _, o := range outputs {
		if o.Export != "" && o.Export == name {
			return o.Value, true
		}
	}
	return "", false
}

// ImportValue returns what Fn::ImportValue gives: the export, or else a stand-in if Options.StandInImports is set.
func (r *Runner) ImportValue(name string) (string, error) {
	if value, ok := r.Export(name); ok {
		return value, nil
	}
	if !r.options.StandInImports {
		return "", fmt.Errorf("no export named %s found", name)
	}
	account := standin.Account{Region: r.gateway.Region, ID: r.gateway.AccountID}
	value := cmp.Or(account.Named(name), "stand-in-"+strings.ReplaceAll(name, ":", "-"))
	r.note(fmt.Sprintf("No stack exports %s: the stand-in %s is used.", name, value))
	return value, nil
}

// StackOutput returns what Fn::GetStackOutput gives. For a stack that the runner does not hold, that is the import
// of "STACK.OUTPUT".
func (r *Runner) StackOutput(stack, output string) (string, error) {
	s := r.stacks[stack]
	if s == nil {
		return r.ImportValue(stack + "." + output)
	}
	if value, ok := s.Outputs()[output]; ok {
		return value, nil
	}
	return "", fmt.Errorf("stack %s has no output %s", stack, output)
}

func (p *plan) importValue(name string) (string, error) {
	name = p.runner.exportNamed(name)
	_, p.imports[name] = p.runner.Export(name)
	return p.runner.ImportValue(name)
}

// checkExports refuses to give a stack these outputs when that would take another stack's export, or change or
// withdraw one that is imported.
func (r *Runner) checkExports(s *Stack, outputs []template.Output) error {
	for i, o := range outputs {
		if owner, _ := r.exporter(o.Export); owner != nil && owner != s {
			return fmt.Errorf("export %s is already exported by stack %s", o.Export, owner.Name)
		}
		if slices.ContainsFunc(r.outsideExports(), func(e inventory.Export) bool { return e.Name == o.Export }) {
			return fmt.Errorf("export %s is already exported by another stack", o.Export)
		}
		if _, repeated := exported(outputs[:i], o.Export); repeated {
			return fmt.Errorf("export %s is exported twice", o.Export)
		}
	}
	for _, old := range s.current.outputs {
		if value, kept := exported(outputs, old.Export); old.Export == "" || kept && value == old.Value {
			continue
		}
		if others := r.outsideImporters(old.Export); len(others) > 0 {
			return fmt.Errorf("export %s cannot be changed or deleted, as it is in use by %s", old.Export, others[0])
		}
		for _, other := range r.Stacks() {
			if other != s && (other.current.imports[old.Export] || other.pending != nil && other.pending.imports[old.Export]) {
				return fmt.Errorf("export %s cannot be changed or deleted, as it is in use by %s", old.Export, other.Name)
			}
		}
	}
	return nil
}

func (o *Operation) publish(p *plan) {
	outputs, err := p.scope.Outputs()
	if err == nil {
		o.runner.keepOutputs(o.stack, outputs)
		err = o.runner.checkExports(o.stack, outputs)
	}
	if err != nil {
		o.fail(err.Error())
		return
	}
	p.outputs = outputs
}
