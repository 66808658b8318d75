# One image for every process.
FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/howhard
# A build cannot see the machine's card. For a GPU, give --build-arg TORCH=pypi: PyPI's torch brings its own CUDA.
ARG TORCH=cpu
RUN --mount=type=cache,target=/root/.cache/pip [ "$TORCH" != cpu ] \
    || /opt/howhard/bin/pip install --no-deps --retries 0 --timeout 5 \
        --index-url https://download.pytorch.org/whl/cpu torch torchvision \
    || echo "torch's CPU build cannot be reached, so PyPI's larger build is installed."
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip /opt/howhard/bin/pip install --prefer-binary '.[full]'

FROM python:3.11-slim-bookworm
COPY --from=build /opt/howhard /opt/howhard
RUN useradd --uid 1000 --home-dir /data --create-home howhard
ENV PATH=/opt/howhard/bin:$PATH HOWHARD_DATA_DIR=/data
USER howhard
# Also the home folder, so downloaded backbones are kept here.
VOLUME /data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["howhard"]
CMD ["serve", "--host", "0.0.0.0"]
