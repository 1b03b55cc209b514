package validate

import (
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// types is a set of JSON types. A number is an integer or a fraction.
type types uint8

const (
	nullType types = 1 << iota
	booleanType
	integerType
	fractionType
	stringType
	arrayType
	objectType

	numberType = integerType | fractionType
	anyType    = objectType<<1 - 1
)

var typesByName = map[string]types{
	"null": nullType, "boolean": booleanType, "integer": integerType, "number": numberType,
	"string": stringType, "array": arrayType, "object": objectType,
}

func typesOfValues(values []any) (found types) {
	for _, value := range values {
		switch value.(type) {
		case nil:
			found |= nullType
		case bool:
			found |= booleanType
		case json.Number:
			found |= numberType
		case string:
			found |= stringType
		case []any:
			found |= arrayType
		default:
			found |= objectType
		}
	}
	return found
}

// allowedTypes remembers, for each schema, the types that it does not rule out.
type allowedTypes map[*jsonschema.Schema]types

func (known allowedTypes) of(s *jsonschema.Schema) types {
	if allowed, ok := known[s]; ok {
		return allowed
	}
	known[s] = anyType // ends a cycle of references
	allowed := ownTypes(s)
	for _, part := range mustApply(s) {
		allowed &= known.of(part)
	}
	for _, union := range unionsOf(s) {
		allowed &= known.ofAny(union)
	}
	known[s] = allowed
	return allowed
}

func (known allowedTypes) ofAny(schemas []*jsonschema.Schema) (allowed types) {
	for _, s := range schemas {
		allowed |= known.of(s)
	}
	return allowed
}

func ownTypes(s *jsonschema.Schema) (allowed types) {
	switch {
	case s.Bool != nil && !*s.Bool:
		return 0
	case s.Types != nil:
		for _, name := range s.Types.ToStrings() {
			allowed |= typesByName[name]
		}
		return allowed
	case s.Enum != nil:
		return typesOfValues(s.Enum.Values)
	case s.Const != nil:
		return typesOfValues([]any{*s.Const})
	}
	return anyType
}
