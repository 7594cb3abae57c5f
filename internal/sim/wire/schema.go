package wire

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

// schemaOf asks an SDK struct for its schema, which it names when it starts to serialise itself.
func schemaOf(v any) (*smithy.Schema, error) {
	if s, ok := v.(smithy.Serializable); ok {
		var probe schemaProbe
		s.Serialize(&probe)
		return probe.root, nil
	}
	return nil, fmt.Errorf("%T is not a struct of the AWS SDK", v)
}

// schemaProbe discards what it is given, but for the outermost schema.
type schemaProbe struct {
	xmlWriter
	root *smithy.Schema
}

func (p *schemaProbe) WriteStruct(s *smithy.Schema) {
	if p.root == nil {
		p.root = s
	}
	p.xmlWriter.WriteStruct(s)
}

type field struct {
	index  int
	schema *smithy.Schema
}

type layoutKey struct {
	structure reflect.Type
	protocol  protocol
}

// layouts caches fieldsOf, which depends on nothing but its arguments.
var layouts sync.Map

// fieldsOf returns the fields of a struct by their names in a request.
func (p protocol) fieldsOf(structure reflect.Type, schema *smithy.Schema) map[string]field {
	key := layoutKey{structure, p}
	if cached, ok := layouts.Load(key); ok {
		fields, _ := cached.(map[string]field)
		return fields
	}
	fields := map[string]field{}
	if schema != nil {
		for name, member := range schema.Members() {
			// The SDK capitalises a name, and adds an underscore to one that Go has a use for.
			named := func(goName string) bool { return strings.EqualFold(strings.TrimSuffix(goName, "_"), name) }
			if f, ok := structure.FieldByNameFunc(named); ok {
				fields[p.requestName(member)] = field{f.Index[0], member}
			}
		}
	}
	layouts.Store(key, fields)
	return fields
}

// requestName follows the Smithy specifications of the awsQuery and ec2Query protocols.
func (p protocol) requestName(member *smithy.Schema) string {
	if !p.isQuery() {
		return member.MemberName()
	}
	name := xmlName(member)
	if p == awsQuery {
		return name
	}
	if trait, ok := smithy.SchemaTrait[*traits.EC2QueryName](member); ok {
		return trait.Name
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

func xmlName(member *smithy.Schema) string {
	if trait, ok := smithy.SchemaDirectTrait[*traits.XMLName](member); ok {
		return trait.Name
	}
	return member.MemberName()
}
