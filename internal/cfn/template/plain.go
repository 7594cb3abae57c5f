package template

import "strings"

// ToJSON returns any template as JSON, with its functions in their long form. Unlike Parse, it checks only the syntax.
func ToJSON(data []byte) ([]byte, error) {
	root, err := newParser(Template{}).decode(data)
	if err != nil {
		return nil, err
	}
	return []byte(root.json()), nil
}

// Parameter is a parameter with the value that a stack has for it.
type Parameter struct {
	Name, Value string
	// Resolved is the value of the SSM parameter that Value names.
	Resolved string
	NoEcho   bool
}

// Parameters lists the template's parameters with their values, defaults and stand-ins included.
func (s *Scope) Parameters() []Parameter {
	var all []Parameter
	for _, p := range s.template.parameters {
		bound := s.parameters[p.name]
		texts := []string{bound.text}
		if bound.is(list) {
			texts = nil
			for _, item := range bound.items {
				texts = append(texts, item.text)
			}
		}
		one := Parameter{Name: p.name, Value: strings.Join(texts, ","), NoEcho: p.body.get("NoEcho").says("true")}
		if p.isStored() {
			name, given := s.env.Parameters[p.name]
			if !given {
				name, _ = s.template.Default(p.name)
			}
			one.Value, one.Resolved = name, one.Value
		}
		all = append(all, one)
	}
	return all
}
