package native

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// decodeInput fills one of the SDK's input structs from template properties, which have the API's shape apart from
// letter case and scalars as strings. It returns the properties that no modelled field takes.
func decodeInput(properties map[string]any, in reflect.Value, modelled []string) (skipped []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		i := slices.IndexFunc(modelled, func(field string) bool { return strings.EqualFold(field, name) })
		switch {
		case properties[name] == nil:
		case i < 0:
			skipped = append(skipped, name)
		default:
			if err := decode(name, properties[name], in.FieldByName(modelled[i])); err != nil {
				return nil, err
			}
		}
	}
	return skipped, nil
}

func decode(path string, value any, into reflect.Value) error {
	if value == nil || into.Kind() == reflect.Interface {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch v := value.(type) {
	case map[string]any:
		return decodeObject(path, v, into)
	case []any:
		return decodeList(path, v, into)
	}
	if text := fmt.Sprint(value); !decodeScalar(text, into) {
		return fmt.Errorf("%s: %q is not a valid %s", path, text, describe(into))
	}
	return nil
}

func decodeObject(path string, object map[string]any, into reflect.Value) error {
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	} else if into.Kind() != reflect.Struct {
		return fmt.Errorf("%s: must be a %s, not a map", path, describe(into))
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := decodeMember(path+"."+name, name, object[name], into); err != nil {
			return err
		}
	}
	return nil
}

func decodeMember(path, name string, value any, into reflect.Value) error {
	if into.Kind() == reflect.Map {
		member := reflect.New(into.Type().Elem()).Elem()
		err := decode(path, value, member)
		into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), member)
		return err
	}
	field := into.FieldByName(name)
	if !field.IsValid() {
		field = into.FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
	}
	if !field.CanSet() { // A nested property that the API lacks or names otherwise.
		return nil
	}
	return decode(path, value, field)
}

func decodeList(path string, items []any, into reflect.Value) error {
	if into.Kind() != reflect.Slice {
		return fmt.Errorf("%s: must be a %s, not a list", path, describe(into))
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(path+"["+strconv.Itoa(i)+"]", item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeScalar(text string, into reflect.Value) bool {
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
		return true
	case into.Kind() == reflect.Bool:
		into.SetBool(strings.EqualFold(text, "true"))
		return into.Bool() || strings.EqualFold(text, "false")
	case into.CanInt():
		number, err := strconv.ParseInt(text, 10, into.Type().Bits())
		into.SetInt(number)
		return err == nil
	case into.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		into.SetFloat(number)
		return err == nil
	case into.Type() == reflect.TypeFor[time.Time]():
		moment, err := time.Parse(time.RFC3339, text)
		into.Set(reflect.ValueOf(moment))
		return err == nil
	}
	return false
}

func describe(v reflect.Value) string {
	switch {
	case v.CanInt():
		return "whole number"
	case v.CanFloat():
		return "number"
	case v.Type() == reflect.TypeFor[time.Time]():
		return "time"
	case v.Kind() == reflect.Struct:
		return "map"
	case v.Kind() == reflect.Slice:
		return "list"
	}
	return v.Kind().String()
}
