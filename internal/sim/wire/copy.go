package wire

import (
	"reflect"
	"sync"
	"time"
)

// Copy returns what a trip over the wire would make of a pointer to an SDK struct, at a fraction of the cost: a value
// that shares nothing with v, with its times in UTC and in whole milliseconds.
func Copy(v any) any {
	held := reflect.New(reflect.TypeOf(v)).Elem()
	held.Set(reflect.ValueOf(v))
	detach(held)
	return held.Interface()
}

// detach replaces everything that v refers to with a copy.
func detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		detachStruct(v)
	case !refers(kind) || v.IsNil():
	case kind == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		fresh.Elem().Set(v.Elem())
		detach(fresh.Elem())
		v.Set(fresh)
	case kind == reflect.Slice:
		fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(fresh, v) {
			detach(fresh.Index(i))
		}
		v.Set(fresh)
	case kind == reflect.Map:
		detachMap(v)
	default:
		v.Set(reflect.ValueOf(Copy(v.Interface())))
	}
}

func refers(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

func detachMap(v reflect.Value) {
	fresh, entry := reflect.MakeMapWithSize(v.Type(), v.Len()), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		entry.SetIterValue(entries)
		detach(entry)
		fresh.SetMapIndex(entries.Key(), entry)
	}
	v.Set(fresh)
}

func detachStruct(v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		t, _ := reflect.TypeAssert[*time.Time](v.Addr())
		*t = t.UTC().Truncate(time.Millisecond)
		return
	}
	for _, i := range deepFields(v.Type()) {
		detach(v.Field(i))
	}
}

// deep caches deepFields, which depends on nothing but its argument.
var deep sync.Map

// deepFields returns the indexes of the fields that assigning a struct does not fully copy.
func deepFields(structure reflect.Type) []int {
	if cached, ok := deep.Load(structure); ok {
		indexes, _ := cached.([]int)
		return indexes
	}
	var indexes []int
	for i := range structure.NumField() {
		if f := structure.Field(i); f.IsExported() && (refers(f.Type.Kind()) || f.Type.Kind() == reflect.Struct) {
			indexes = append(indexes, i)
		}
	}
	deep.Store(structure, indexes)
	return indexes
}
