package text

import "reflect"

// Masked returns a copy of a value, with the secrets hidden in every exported string.
// It must come before any encoding or markup, which would disguise them.
func Masked[T any](masker *Masker, value T) T {
	if masker != nil && masker.hasSecrets {
		maskValue(masker, reflect.ValueOf(&value).Elem())
	}
	return value
}

// maskValue masks v in place, after copying any pointer, slice or map that it shares with the original.
// It leaves named string types, such as a status, which hold only muster's constants.
func maskValue(masker *Masker, v reflect.Value) {
	if !v.CanSet() && v.Kind() != reflect.Struct || v.IsZero() {
		return
	}
	masked := func(shared reflect.Value) reflect.Value {
		clone := reflect.New(shared.Type()).Elem()
		clone.Set(shared)
		maskValue(masker, clone)
		return clone
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(masker.Mask(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			maskValue(masker, v.Field(i))
		}
	case reflect.Pointer:
		v.Set(masked(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(masked(v.Elem()))
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			maskValue(masker, v.Index(i))
		}
	case reflect.Map:
		clone := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			clone.SetMapIndex(key, masked(value))
		}
		v.Set(clone)
	default:
	}
}
