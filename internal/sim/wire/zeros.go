package wire

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/aws/smithy-go"
)

// withZeros returns a reply that has its counts and flags even where they are zero or false, as AWS's do. The SDK's
// structs hold such members as plain values and, being made for requests, leave them out when zero.
func withZeros(shape smithy.Serializable) smithy.Serializable {
	if plain := plainMembersOf(reflect.TypeOf(shape).Elem()); len(plain) > 0 {
		return zeroed{shape, plain}
	}
	return shape
}

// plainMembers has, for each kind of structure, the numbers and flags that the SDK holds without a pointer.
type plainMembers map[smithy.ShapeID][]*smithy.Schema

// plainByOutput caches plainMembersOf, which depends on nothing but its argument.
var plainByOutput sync.Map

func plainMembersOf(output reflect.Type) plainMembers {
	if cached, ok := plainByOutput.Load(output); ok {
		plain, _ := cached.(plainMembers)
		return plain
	}
	plain := plainMembers{}
	if schema, err := schemaOf(reflect.New(output).Interface()); err == nil {
		plain.collect(output, schema, map[reflect.Type]bool{})
	}
	plainByOutput.Store(output, plain)
	return plain
}

func (p plainMembers) collect(t reflect.Type, schema *smithy.Schema, seen map[reflect.Type]bool) {
	switch {
	case schema == nil || seen[t]:
	case t.Kind() == reflect.Pointer:
		p.collect(t.Elem(), schema, seen)
	case t.Kind() == reflect.Slice:
		p.collect(t.Elem(), schema.ListMember(), seen)
	case t.Kind() == reflect.Map:
		p.collect(t.Elem(), schema.MapValue(), seen)
	case t.Kind() == reflect.Struct:
		seen[t] = true
		id := shapeID(schema)
		for _, f := range json11.fieldsOf(t, schema) {
			switch member := t.Field(f.index).Type; member.Kind() {
			case reflect.Bool, reflect.Int32, reflect.Int64, reflect.Float64:
				p[id] = append(p[id], f.schema)
			default:
				p.collect(member, f.schema, seen)
			}
		}
		slices.SortFunc(p[id], func(a, b *smithy.Schema) int { return cmp.Compare(a.MemberName(), b.MemberName()) })
	}
}

func shapeID(s *smithy.Schema) smithy.ShapeID { return cmp.Or(s.TargetID(), s.ID()) }

type zeroed struct {
	shape smithy.Serializable
	plain plainMembers
}

func (z zeroed) Serialize(s smithy.ShapeSerializer) {
	z.shape.Serialize(&zeroWriter{ShapeSerializer: s, plain: z.plain})
}

// zeroWriter ends each structure with the plain members that it has not been given.
type zeroWriter struct {
	smithy.ShapeSerializer
	plain plainMembers
	// unwritten has those members for each open structure.
	unwritten [][]*smithy.Schema
}

func (w *zeroWriter) WriteStruct(s *smithy.Schema) {
	w.unwritten = append(w.unwritten, slices.Clone(w.plain[shapeID(s)]))
	w.ShapeSerializer.WriteStruct(s)
}

func (w *zeroWriter) CloseStruct() {
	last := len(w.unwritten) - 1
	for _, member := range w.unwritten[last] {
		switch member.Type() {
		case smithy.ShapeTypeBoolean:
			w.ShapeSerializer.WriteBool(member, false)
		case smithy.ShapeTypeDouble:
			w.ShapeSerializer.WriteFloat64(member, 0)
		default:
			w.ShapeSerializer.WriteInt64(member, 0)
		}
	}
	w.unwritten = w.unwritten[:last]
	w.ShapeSerializer.CloseStruct()
}

// noting strikes a member off the list of the innermost structure.
func (w *zeroWriter) noting(s *smithy.Schema) smithy.ShapeSerializer {
	members := &w.unwritten[len(w.unwritten)-1]
	*members = slices.DeleteFunc(*members, func(m *smithy.Schema) bool { return m.MemberName() == s.MemberName() })
	return w.ShapeSerializer
}

func (w *zeroWriter) WriteBool(s *smithy.Schema, v bool)       { w.noting(s).WriteBool(s, v) }
func (w *zeroWriter) WriteInt32(s *smithy.Schema, v int32)     { w.noting(s).WriteInt32(s, v) }
func (w *zeroWriter) WriteInt64(s *smithy.Schema, v int64)     { w.noting(s).WriteInt64(s, v) }
func (w *zeroWriter) WriteFloat64(s *smithy.Schema, v float64) { w.noting(s).WriteFloat64(s, v) }
