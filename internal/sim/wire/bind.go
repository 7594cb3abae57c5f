package wire

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"
	smithytime "github.com/aws/smithy-go/time"
)

// bind stores a part of a request's document in v, which has the shape that schema describes.
func (p protocol) bind(v reflect.Value, schema *smithy.Schema, document any) error {
	if document == nil {
		return nil
	}
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return p.bind(v.Elem(), schema, document)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		return p.bindStruct(v, schema, document)
	case v.Kind() == reflect.Slice && schema.Type() != smithy.ShapeTypeBlob:
		return p.bindList(v, schema, document)
	case v.Kind() == reflect.Map:
		return p.bindMap(v, schema, document)
	case v.Kind() == reflect.Interface:
		return p.bindUnion(v, schema, document)
	case p.bindScalar(v, document):
		return nil
	}
	return mismatch(schema, v.Type().String())
}

func mismatch(schema *smithy.Schema, want string) error {
	if schema == nil || schema.MemberName() == "" {
		return fmt.Errorf("the request is not a valid %s", want)
	}
	return fmt.Errorf("%s is not a valid %s", schema.MemberName(), want)
}

func (p protocol) bindStruct(v reflect.Value, schema *smithy.Schema, document any) error {
	members, ok := document.(map[string]any)
	if !ok {
		return mismatch(schema, "structure")
	}
	fields := p.fieldsOf(v.Type(), schema)
	for name, member := range members {
		f, known := fields[name]
		if !known && Empty(member) {
			continue
		}
		if !known {
			return &UnknownMemberError{name}
		}
		if err := p.bind(v.Field(f.index), f.schema, member); err != nil {
			return err
		}
	}
	return nil
}

func (p protocol) bindList(v reflect.Value, schema *smithy.Schema, document any) error {
	items, ok := document.([]any)
	if p == awsQuery {
		items, ok = queryList(document, xmlName(schema.ListMember()))
	}
	if p == ec2Query {
		items, ok = queryList(document, "")
	}
	if !ok {
		return mismatch(schema, "list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := p.bind(v.Index(i), schema.ListMember(), item); err != nil {
			return err
		}
	}
	return nil
}

func (p protocol) bindMap(v reflect.Value, schema *smithy.Schema, document any) error {
	if p.isQuery() { // No modelled operation of a query service takes a map.
		return &UnknownMemberError{schema.MemberName()}
	}
	entries, ok := document.(map[string]any)
	if !ok {
		return mismatch(schema, "map")
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
	for key, entry := range entries {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := p.bind(value, schema.MapValue(), entry); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

// bindUnion knows DynamoDB's attribute values only: reflection cannot find the variants of a union.
func (p protocol) bindUnion(v reflect.Value, schema *smithy.Schema, document any) error {
	if v.Type() != reflect.TypeFor[dynamotypes.AttributeValue]() {
		return &UnknownMemberError{schema.MemberName()}
	}
	members, _ := document.(map[string]any)
	for name, member := range members {
		if variant := newAttributeValue(name); variant != nil && len(members) == 1 {
			v.Set(reflect.ValueOf(variant))
			return p.bind(v.Elem().Elem().Field(0), schema.Member(name), member)
		}
	}
	return mismatch(schema, "attribute value")
}

func newAttributeValue(variant string) dynamotypes.AttributeValue {
	switch variant {
	case "S":
		return &dynamotypes.AttributeValueMemberS{}
	case "N":
		return &dynamotypes.AttributeValueMemberN{}
	case "B":
		return &dynamotypes.AttributeValueMemberB{}
	case "SS":
		return &dynamotypes.AttributeValueMemberSS{}
	case "NS":
		return &dynamotypes.AttributeValueMemberNS{}
	case "BS":
		return &dynamotypes.AttributeValueMemberBS{}
	case "M":
		return &dynamotypes.AttributeValueMemberM{}
	case "L":
		return &dynamotypes.AttributeValueMemberL{}
	case "BOOL":
		return &dynamotypes.AttributeValueMemberBOOL{}
	case "NULL":
		return &dynamotypes.AttributeValueMemberNULL{}
	}
	return nil
}

// bindScalar reports whether the document is a value of v's type. In a query, every value is text.
func (p protocol) bindScalar(v reflect.Value, document any) bool {
	switch d := document.(type) {
	case bool:
		return v.Kind() == reflect.Bool && setFromText(v, strconv.FormatBool(d))
	case json.Number:
		return (v.CanInt() || v.CanFloat() || v.Kind() == reflect.Struct) && setFromText(v, string(d))
	case []byte:
		return v.Kind() == reflect.Slice && setFromText(v, base64.StdEncoding.EncodeToString(d))
	case string:
		return (p.isQuery() || !v.CanInt() && v.Kind() != reflect.Bool) && setFromText(v, d)
	}
	return false
}

func setFromText(v reflect.Value, text string) bool {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
		return true
	case v.Kind() == reflect.Bool:
		v.SetBool(text == "true")
		return text == "true" || text == "false"
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(f)
		return err == nil
	case v.Kind() == reflect.Slice:
		blob, err := base64.StdEncoding.DecodeString(text)
		v.SetBytes(blob)
		return err == nil
	}
	t, err := parseTime(text)
	v.Set(reflect.ValueOf(t))
	return err == nil
}

func parseTime(text string) (time.Time, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return smithytime.ParseEpochSeconds(seconds), nil
	}
	return smithytime.ParseDateTime(text)
}
