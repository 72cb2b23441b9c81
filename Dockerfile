# One image for the server, the workers and the migrations.
FROM python:3.11-slim AS build

# Optional: a package index with another build of PyTorch, such as the far smaller CPU one.
ARG TORCH_INDEX_URL=""
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/justright/bin:$PATH
WORKDIR /source

# PyTorch is most of the image, so it gets a layer that outlives changes to the source.
COPY constraints.txt ./
RUN python -m venv /opt/justright \
    && /opt/justright/bin/pip install --constraint constraints.txt \
        ${TORCH_INDEX_URL:+--extra-index-url "$TORCH_INDEX_URL"} torch
COPY . ./
RUN /opt/justright/bin/pip install --constraint constraints.txt '.[s3]'


FROM python:3.11-slim

RUN useradd --uid 10001 --create-home justright && install --directory --owner justright /data
COPY --from=build /opt/justright /opt/justright
ENV PATH=/opt/justright/bin:$PATH JUSTRIGHT_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["justright", "server", "--host", "0.0.0.0"]
