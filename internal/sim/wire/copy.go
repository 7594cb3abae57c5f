package wire

import (
	"reflect"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Copy returns what a trip over the wire would make of a pointer to an SDK struct, at a fraction of the cost: a value
// that shares nothing with v, with its times in UTC and in whole milliseconds.
func Copy(v any) any {
	return new(copier).copyOf(reflect.ValueOf(v)).Interface()
}

// copier makes one copy.
type copier struct {
	// strings has room for the targets of the next pointers to strings, which are most of a reply.
	strings []string
}

func (c *copier) copyOf(v reflect.Value) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	planFor(v.Type()).detach(c, fresh)
	return fresh
}

// plan has the function that replaces everything that a value of some type refers to with a copy.
type plan struct {
	detach func(*copier, reflect.Value)
	// flat is true if there is nothing to replace.
	flat bool
}

// plans caches planFor, which depends on nothing but its argument.
var plans sync.Map

func planFor(t reflect.Type) *plan {
	if cached, ok := plans.Load(t); ok {
		p, _ := cached.(*plan)
		return p
	}
	p := planner{}.plan(t)
	plans.Store(t, p)
	return p
}

// planner holds the plans under way, since a type may refer to itself.
type planner map[reflect.Type]*plan

func (known planner) plan(t reflect.Type) *plan {
	if p := known[t]; p != nil {
		return p
	}
	p := &plan{}
	known[t] = p
	if p.detach = known.detacher(t); p.detach == nil {
		p.detach, p.flat = func(*copier, reflect.Value) {}, true
	}
	return p
}

func (known planner) detacher(t reflect.Type) func(*copier, reflect.Value) {
	switch t {
	case reflect.TypeFor[*string]():
		return (*copier).detachString
	case reflect.TypeFor[time.Time]():
		return (*copier).detachTime
	case reflect.TypeFor[map[string]types.AttributeValue]():
		return (*copier).detachItem
	}
	switch t.Kind() {
	case reflect.Struct:
		return known.ofStruct(t)
	case reflect.Pointer:
		return known.plan(t.Elem()).behindPointer
	case reflect.Slice:
		return known.plan(t.Elem()).inSlice
	case reflect.Map:
		return known.plan(t.Elem()).inMap
	case reflect.Interface:
		return (*copier).detachInterface
	}
	return nil
}

func (known planner) ofStruct(t reflect.Type) func(*copier, reflect.Value) {
	var indexes []int
	var fields []*plan
	for i := range t.NumField() {
		if f := t.Field(i); f.IsExported() && !known.plan(f.Type).flat {
			indexes, fields = append(indexes, i), append(fields, known.plan(f.Type))
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return func(c *copier, v reflect.Value) {
		for i, field := range fields {
			field.detach(c, v.Field(indexes[i]))
		}
	}
}

func (p *plan) behindPointer(c *copier, v reflect.Value) {
	if !v.IsNil() {
		fresh := reflect.New(v.Type().Elem())
		fresh.Elem().Set(v.Elem())
		p.detach(c, fresh.Elem())
		v.Set(fresh)
	}
}

func (p *plan) inSlice(c *copier, v reflect.Value) {
	if v.IsNil() {
		return
	}
	fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	if n := reflect.Copy(fresh, v); !p.flat {
		for i := range n {
			p.detach(c, fresh.Index(i))
		}
	}
	v.Set(fresh)
}

func (p *plan) inMap(c *copier, v reflect.Value) {
	if v.IsNil() {
		return
	}
	fresh, entry := reflect.MakeMapWithSize(v.Type(), v.Len()), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		entry.SetIterValue(entries)
		p.detach(c, entry)
		fresh.SetMapIndex(entries.Key(), entry)
	}
	v.Set(fresh)
}

func (c *copier) detachInterface(v reflect.Value) {
	if !v.IsNil() {
		v.Set(c.copyOf(v.Elem()))
	}
}

func (c *copier) detachString(v reflect.Value) {
	if v.IsNil() {
		return
	}
	if len(c.strings) == cap(c.strings) {
		c.strings = make([]string, 0, min(2*cap(c.strings)+4, 256))
	}
	c.strings = append(c.strings, v.Elem().String())
	v.Set(reflect.ValueOf(&c.strings[len(c.strings)-1]))
}

func (*copier) detachTime(v reflect.Value) {
	t, _ := reflect.TypeAssert[*time.Time](v.Addr())
	*t = t.UTC().Truncate(time.Millisecond)
}

// detachItem spares DynamoDB's items the reflection, since most of a run's calls carry one.
func (c *copier) detachItem(v reflect.Value) {
	item, _ := reflect.TypeAssert[map[string]types.AttributeValue](v)
	if item == nil {
		return
	}
	fresh := make(map[string]types.AttributeValue, len(item))
	for name, value := range item {
		switch member := value.(type) {
		case *types.AttributeValueMemberS:
			fresh[name] = new(*member)
		case *types.AttributeValueMemberN:
			fresh[name] = new(*member)
		default:
			c.detachInterface(reflect.ValueOf(&member).Elem())
			fresh[name] = member
		}
	}
	v.Set(reflect.ValueOf(fresh))
}
