package text

import "reflect"

// Masked returns a copy of a value, with the secrets hidden in every exported string.
// It must come before any encoding or markup, which would disguise them.
func Masked[T any](masker *Masker, value T) T {
	if masker != nil && len(masker.secrets) > 0 {
		mask(masker, reflect.ValueOf(&value).Elem())
	}
	return value
}

// mask changes v, and copies whatever v shares. Named kinds of string, such as a status, are muster's own words.
func mask(masker *Masker, v reflect.Value) {
	if !v.CanSet() && v.Kind() != reflect.Struct || v.IsZero() {
		return
	}
	masked := func(shared reflect.Value) reflect.Value {
		own := reflect.New(shared.Type()).Elem()
		own.Set(shared)
		mask(masker, own)
		return own
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(masker.Mask(v.String()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			mask(masker, v.Field(i))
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
			mask(masker, v.Index(i))
		}
	case reflect.Map:
		own := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			own.SetMapIndex(key, masked(value))
		}
		v.Set(own)
	default:
	}
}
