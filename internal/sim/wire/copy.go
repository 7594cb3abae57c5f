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
	return copyOf(reflect.ValueOf(v)).Interface()
}

func copyOf(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		return copyOf(v.Elem()).Addr()
	}
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	detach(fresh)
	return fresh
}

// detach replaces everything that v refers to with a copy.
func detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		detachStruct(v)
	case !refers(kind) || v.IsNil():
	case kind == reflect.Pointer:
		v.Set(copyOf(v))
	case kind == reflect.Slice:
		fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(fresh, v) {
			detach(fresh.Index(i))
		}
		v.Set(fresh)
	case kind == reflect.Map:
		detachMap(v)
	default:
		v.Set(copyOf(v.Elem()))
	}
}

func refers(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

func detachMap(v reflect.Value) {
	if item, ok := reflect.TypeAssert[map[string]types.AttributeValue](v); ok {
		v.Set(reflect.ValueOf(copyItem(item)))
		return
	}
	fresh, entry := reflect.MakeMapWithSize(v.Type(), v.Len()), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		entry.SetIterValue(entries)
		detach(entry)
		fresh.SetMapIndex(entries.Key(), entry)
	}
	v.Set(fresh)
}

// copyItem spares DynamoDB's items the reflection, since most of a run's calls carry one.
func copyItem(item map[string]types.AttributeValue) map[string]types.AttributeValue {
	fresh := make(map[string]types.AttributeValue, len(item))
	for name, value := range item {
		switch v := value.(type) {
		case *types.AttributeValueMemberS:
			fresh[name] = new(*v)
		case *types.AttributeValueMemberN:
			fresh[name] = new(*v)
		default:
			detach(reflect.ValueOf(&v).Elem())
			fresh[name] = v
		}
	}
	return fresh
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
