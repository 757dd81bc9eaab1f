#!/usr/bin/env bash
# Spanish to French through English on Tatoeba (tatoeba.org, by way of manythings.org and Helsinki-NLP).
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
x=es z=en y=fr
source "$root/recipes/best.sh"

step "Data"
direct=tatoeba-test-v2021-08-07
for file in {spa,fra}-eng.zip; do download "https://www.manythings.org/anki/$file" "$raw/$file"; done
for file in "$direct".{spa,fra}; do
    download "https://raw.githubusercontent.com/Helsinki-NLP/OPUS-MT-testsets/master/datasets/helsinki_nlp/tatoeba/testsets/fra-spa/$file" "$raw/$file"
done
"${PYTHON:-python3}" "$root/tools/draw_sets.py" "$output" "${SET_SIZE:-2000}" es="$raw/$direct.spa" fr="$raw/$direct.fra"
# Many of the direct sentences are in the training files too. prep drops those pairs.
zrt prep "$data" --overlap split --train en-es="$raw/spa-eng.zip" --train en-fr="$raw/fra-eng.zip" \
    --dev es-fr="$output/dev" --test es-fr="$output/test"

# at_most EPOCHS COMMAND…: only the cascade's models train until they stop early, which saves hours.
at_most() {
    local training
    read -ra training <<<"--after $1 ${TRAIN_FLAGS:-}"
    "${@:2}"
}

step "The teacher, beside the generator and the encoder to start from"
spanish() {
    at_most 10e generators
    at_most 7e mle es-en
}
side_by_side spanish teachers

step "The direct model, beside the baselines"
first_leg=$models/es-en.converged
if [[ ! -d $first_leg ]]; then
    cp -R "$models/es-en/." "$first_leg.part"
    mv "$first_leg.part" "$first_leg"
fi
# As if there were no direct dev set. It is only logged, to show how well the proxies choose.
direct() { at_most 12e direct_model --proxy; }
baselines() {
    mle es-en es-en.converged
    neural pseudo "$data" en-fr -m "$models/en-es"
    at_most 10e mle es-fr pseudo --corpus pseudo
}
side_by_side direct baselines

step "Scores on the test set"
translate_test PIVOT "$output/test.es" pivot-translate -m "$first_leg" -m "$models/en-fr"
translate_test PSEUDO "$output/test.es" translate -m "$models/pseudo"
translate_test best "$output/test.es" translate -m "$models/best"
results "$output/test.fr" PIVOT model="$first_leg" model="$models/en-fr" \
    PSEUDO model="$models/pseudo" best model="$models/best"
