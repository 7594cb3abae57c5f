package wire

import (
	"encoding/json"
	"reflect"
)

// Empty reports whether a parameter asks for nothing: it is absent, zero, false or an empty list or map, or a
// structure with only such members. Clients such as Terraform send these for every setting that their user left out.
func Empty(parameter any) bool {
	if number, ok := parameter.(json.Number); ok {
		f, err := number.Float64()
		return err == nil && f == 0
	}
	return empty(reflect.ValueOf(parameter))
}

func empty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Pointer:
		return empty(v.Elem())
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		for i := range v.NumField() {
			if !empty(v.Field(i)) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}
